"""The words that every output carries."""

SIMULATED_NOTICE = "Research use only. The model learned from simulated scans and is not validated on patients."
RESEARCH_NOTICE = "Research use only. The model is not validated for clinical use."
MEASUREMENT_NOTICE = "Research use only. The measurements are not validated on patients."

SCORES_EXPLAINED = (
    "The scores say which group's pattern the scan resembles. They are not a diagnosis or a patient's risk: "
    "NC does not mean normal, and MCI is a clinical stage."
)


def notice_for(simulated: bool) -> str:
    return SIMULATED_NOTICE if simulated else RESEARCH_NOTICE


def short_notice_for(simulated: bool) -> str:
    """Fits the 79 characters of a NIfTI description."""
    return (
        "Research use only; learned from simulated scans; not validated on patients" if simulated else RESEARCH_NOTICE
    )
