"""A result as words, pictures and files."""
