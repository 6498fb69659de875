"""The package's verbs. They take files as well as arrays, and the commands call them."""
