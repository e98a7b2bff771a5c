"""The Qt side of the panel: a class for each section, which shows the state and passes on clicks."""
