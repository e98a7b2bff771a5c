"""The tables, figures and pages of a study."""
