"""Whether two results can be compared."""

from ..domain.record import ResultRecord


def differing_settings(one: ResultRecord, other: ResultRecord) -> list[str]:
    """The names of the settings that would have to agree."""
    others = _settings_of(other)
    return [name for name, value in _settings_of(one).items() if others[name] != value]


def _settings_of(record: ResultRecord) -> dict[str, object]:
    amyloid, model = record["amyloid"], record.get("model")
    return {
        "tracer": record["tracer"],
        "model": model and model["digest"],
        "reference region": record["reference"],
        "stated resolution": record["input_fwhm_mm"],
        "Centiloid equation": amyloid and amyloid["equation"],
    }
