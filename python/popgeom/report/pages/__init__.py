"""One module for each kind of result. Each is found by itself, and registers with `page`."""
