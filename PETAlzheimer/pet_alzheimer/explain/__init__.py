"""Where in the scan a network's evidence lies."""
