"""Reading scans, the facts that they state, and tables."""
