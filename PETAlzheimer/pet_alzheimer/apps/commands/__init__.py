"""The sub-commands: their arguments, and what they print."""
