"""Early scans show blood flow, and must not be pooled with late ones in a cohort or a normal database."""

from .tracers import Tracer

_USUAL_DURATION_MIN = 20


def why_too_early(tracer: Tracer, start_min: float | None, end_min: float | None = None) -> str | None:
    """Nothing, unless the scan is over before the tracer's window opens."""
    opens, closes = tracer.late_window_min
    if start_min is None or (end_min or start_min + _USUAL_DURATION_MIN) >= opens:
        return None
    return f"It is an early scan, from {start_min:.0f} minutes; the window of {tracer.name} is {opens} to {closes}."
