"""The commands that make the files in `pet_alzheimer/data`."""
