"""The headings that users give their columns."""

import re
from collections.abc import Sequence

from ..runtime.text import alphanumeric

_LONGEST_HEADING = 100
_PERSON = "(study)?(subject|subj|sub|participant|patient|pat|pt|person|individual|proband)"
_NUMBER = "(id|no|nr|num|number|code|identifier|key|label)"
_IMAGE = "(pet|scan|petscan|image|petimage|img|nifti|nii|dicom)"
_FILE = "(path|filepath|file|filename|folder|dir|directory|location)"
_SCANNING = "(the)?(pet|scan|petscan|scanning|imaging|image|acq|acquisition|study|series)"
_DIAGNOSIS = "(diagnosis|diagnoses|diagnose|diagnostic|diag|dx)"
_BASELINE = "(at)?(bl|sc|baseline|screening|entry|enroll?ment)"
_YEARS = "(in)?(y|yr|yrs|years?|months?|days?)?"
_MINUTES = "(in)?(m|min|mins|minute[sn]?|s|secs?|seconds?|h|hrs?|hours?|hhmm|hhmmss)"
_AFTER = "(post|after|since|from)(the)?(tracer)?(injection|inj|administration|dose|dosing|bolus)"
_INJECTION_TO_SCAN = f"(injection|inj|dose)(to|and|2)?({_SCANNING}|start)"
_UPTAKE = "(tracer|fdg|pet)?uptake"
_TIMING = "start|starts|started|frame|time|times|window|interval|period|delay|elapsed"
_FILLER = f"({_SCANNING}|{_TIMING}|{_MINUTES}|of|to|at|between){{0,6}}"

# For each column, patterns of a heading's letters and digits, best first. Any other column has just its own name.
_PATTERNS = {
    "subject": (
        "subject",
        f"{_PERSON}{_NUMBER}|id{_PERSON}|ptid",
        "rid|rosterid|mrn|pid|(medicalrecord|hospital)(no|number)",
        f"{_PERSON}s?(name)?",
        f"id|(case|study|record){_NUMBER}",
    ),
    "scan": (
        "scan",
        f"(pet|scan|petscan|petimage){_FILE}",
        f"(full)?(file)?path|pathto({_IMAGE}|file)",
        "file|filename",
        f"{_IMAGE}{_FILE}",
        "image|petscan|petimage|scans|files",
    ),
    "diagnosis": (
        "diagnosis",
        f"(clinical|clin|final|current|consensus|primary)?{_DIAGNOSIS}(group|label|class|category|status|code)?",
        "label|class",
        "(research|study|subject|patient|clinical|disease)?group",
        f"{_DIAGNOSIS}{_BASELINE}|{_BASELINE}{_DIAGNOSIS}",
        "disease|(disease|clinical|cognitive)status",
    ),
    "tracer": (
        "tracer",
        "(pet|amyloid|tau|injected|imaging|scan){0,2}(radio)?"
        "(tracer|ligand|pharmaceutical|pharmakon|pharm)s?(name|type|used)?|trc",
        "compound|(imaging|pet)agent|(isotope|compound|typeof|nameof)(radio)?tracer|tracer(isotope|compound|ligand)",
    ),
    "minutes": (
        f"{_FILLER}({_AFTER}|{_INJECTION_TO_SCAN}){_FILLER}"
        f"|(?!{_UPTAKE}$)({_MINUTES}|time)?(of)?{_UPTAKE}(duration|phase)?{_FILLER}"
        f"|(?!pi$){_FILLER}t?pi{_FILLER}",
        "minutes",
        f"mins?|({_SCANNING}|frame)?(start(time)?|delay|(time)?window){_MINUTES}|({_SCANNING}|injection)delay",
    ),
    "age": (
        f"({_PERSON}s?)?age{_YEARS}(at)?(timeof)?{_SCANNING}(date|time)?{_YEARS}|{_SCANNING}age{_YEARS}",
        "age",
        f"({_PERSON}s?)?age(at(visit|exam))?{_YEARS}",
        f"age{_BASELINE}{_YEARS}|{_BASELINE}age{_YEARS}",
    ),
    "fwhm": (
        "fwhm",
        "(input|pet|scan|scanner|image|effective|spatial|estimated|native|recon|reconstructed|reconstruction|system){0,3}"
        "(fwhm|psf|resolution){1,2}(in)?(mm|cm)?(fwhm)?",
    ),
    "date": (
        "date",
        "(pet|scan|petscan|image|imaging|acq|acquisition)date(time)?|dateof(pet|scan|acquisition)|acqtime",
        "studydate",
        "(exam|examination)date|dateof(exam|examination)",
        "visitdate|dateofvisit",
    ),
    "sex": ("sex", f"({_PERSON}s?)?(sex|gender)(mf|fm)?"),
    "site": ("site", "(study|scan|pet)?(site|centre|center)(id|no|number|code|name)?"),
    "split": ("split", "set|subset|partition"),
    "centiloid": ("centiloid", "(published)?(centiloids?|cl)(value)?"),
    # ADNI's own.
    "imagedataid": ("imagedataid", "imageid|imageuid"),
    "description": ("description", "(image|series)description"),
    "group": ("group", "(research|dx)group"),
    "visit": ("visit", "imagevisit|viscode2", "viscode"),
}
_REMARK = re.compile(r"[(\[][^)\]]*[)\]]")
_OTHER_MEANING = re.compile(
    "duration|length|^end|stop|onset|death|mri?$|t1|^ct$|voxel|pixel|px|matrix|filter|smooth|dose|bq|suv|birth|atdiag"
)


def ranks_of(column: str, headings: Sequence[str]) -> dict[int, int]:
    """The places of the headings that may mean the column, each with its rank, of which 0 is best."""
    ranks = {}
    for place, heading in enumerate(headings):
        if len(heading) <= _LONGEST_HEADING:
            names = {alphanumeric(heading), alphanumeric(_REMARK.sub(_unless_it_matters, heading))}
            for rank, pattern in enumerate(_PATTERNS.get(column, (column,))):
                if any(re.fullmatch(pattern, name) for name in names):
                    ranks[place] = rank
                    break
    return ranks


def names_a_person(heading: str) -> bool:
    """As "ID" does not, which may as well number the rows."""
    return ranks_of("subject", [heading]).get(0) in range(len(_PATTERNS["subject"]) - 1)


def may_identify(heading: str) -> bool:
    """Whether it is the heading of some name or number that is not a site's, a visit's or the like."""
    name = alphanumeric(heading)
    is_other = re.search(
        "site|cent(er|re)|vis|ses|scan|tracer|protocol|phase|group|dx|diag|first|last|given|family|sur", name
    )
    return not is_other and bool(re.search(f"({_NUMBER}|name|case|initials)$", name) or "#" in heading)


def _unless_it_matters(remark: re.Match[str]) -> str:
    """So "Age (approx.)" is the age, and "Age (at onset)" is not."""
    return remark[0] if _OTHER_MEANING.search(alphanumeric(remark[0])) else ""
