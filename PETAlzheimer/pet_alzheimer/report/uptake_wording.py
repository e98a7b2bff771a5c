"""A scan's SUVR and amyloid burden in words."""

from ..pipeline.analysis import Analysis


def burden_in_words(result: Analysis) -> str:
    burden = result.measurements.burden
    if not burden or burden.centiloid is None:
        return f"Amyloid burden not graded, as the scan is outside the tracer's window: {suvr_in_words(result)}."
    centiloids = f"{round(burden.centiloid)} Centiloids{' (estimate)' if burden.is_estimate else ''}"
    return f"Amyloid {burden.category}: {suvr_in_words(result)}, {centiloids}."


def suvr_in_words(result: Analysis) -> str:
    family = result.scan.tracer.family
    return f"SUVR {result.suvr:.2f} ({family.composite_title} over {family.reference.replace('-', ' ')})"
