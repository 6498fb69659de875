"""Click round an object in the browser, to teach it."""
