"""A cohort's scans after preprocessing, their cache, and splits by subject."""
