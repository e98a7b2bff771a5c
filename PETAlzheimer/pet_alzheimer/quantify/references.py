"""The reference regions that uptake can be measured against."""

from ..tracers import Kind

REFERENCES = ("pons", "whole-cerebellum", "cerebellar-grey")
USUAL_REFERENCE: dict[Kind, str] = {"FDG": "pons", "amyloid": "whole-cerebellum"}
