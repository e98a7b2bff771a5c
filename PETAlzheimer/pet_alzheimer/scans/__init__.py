"""Reading scans from files and from other libraries' images."""
