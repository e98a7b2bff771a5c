"""Motion correction, registration to the template, quality checks and intensity normalisation."""
