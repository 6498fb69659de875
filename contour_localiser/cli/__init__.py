"""The `contour-localiser` command. Each subcommand is a module here."""
