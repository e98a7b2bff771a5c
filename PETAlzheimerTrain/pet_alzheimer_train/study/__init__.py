"""From a cohort and a plan to cross-validated fits and a model."""
