"""Classify column names as ids, patients, features, batches or outcomes."""

import re
from collections.abc import Iterable

from oncobench.errors import UserError
from oncobench.messages import find_closest_name, format_list
from oncobench.rendering import Option
from oncobench.value_parsing import normalize_name

# These patterns apply to the output of ``normalize_name``.
_NUMBERED = r"(ids?|identifier|barcode|no|nr|num|number|code|name|uuid|key)"
_PERSON = r"(patient|subject|donor|participant|individual|case|person|proband|animal|mouse)"
_PATIENT = (
    rf"(bcr|id)?{_PERSON}s?(submitter|study|unique)?{_NUMBERED}?(ch\d)?"
    rf"|(pt|pat|subj|indiv){_NUMBERED}|mrn|pid|usubjid|medicalrecordn(o|umber)"
    rf"|.*{_PERSON}(id|identifier|barcode|number|code)(anon.*|ch\d)?"
)
#: Patients, who may have several samples.
PATIENT_NAME = re.compile(_PATIENT)
#: Samples or patients.
ID_NAME = re.compile(
    rf"{_PATIENT}|(tumou?r)?(sample|specimen|cellline)(s|{_NUMBERED}|submitterid)?"
    r"|(record|row|entry|serial|accession|biobank|registry|tube|biopsy)(id|no|nr|number)"
    r"|id|.*barcode|geoaccession|submitterid|rownames?|index"
)
#: The names of features.
FEATURE_NAME = re.compile(
    r"(ensembl|hugo|hgnc)?(gene|probe|probeset|feature|protein|transcript|mirna|symbol|cpg)"
    r"(s|ids?|names?|symbol)?|idref|ensemblid|compositeelementref|hybridizationref"
)
#: The variables that a clinical model of survival is usually built on.
STANDARD_CLINICAL = re.compile(
    r"(demographic|diagnoses)?(age(at(?!death|last).*|years)?|sex|gender"
    r"|(ajcc|figo)?(pathologic(al)?|clinical|neoplasm)?(histologic(al)?)?(tumou?r)?(stage|grade))"
)


#: The abbreviations of the standard clinical endpoints.
ENDPOINTS = frozenset(
    {"os", "dss", "dfs", "dfi", "pfs", "pfi", "rfs", "efs", "dmfs", "drfs", "ttp"}
)
#: The words for what ends a follow-up.
EVENT_WORD = re.compile(
    r"events?|dead|deaths?|deceased|died|dod|expired|relaps(e|ed)|recur(red|rence)?"
    r"|progress(ed|ion)?|metastas[ie]s"
)
_TIME_WORDS = {"time", "day", "days", "week", "weeks", "month", "months", "year", "years"}
_TECHNICAL_UNITS = {
    *("plate", "site", "center", "centre", "lab", "laboratory", "run", "lane", "chip", "slide"),
    *("plex", "platform", "date", "study", "cohort", "dataset", "hospital", "institution", "tss"),
    *("instrument", "sequencer", "scanner", "operator", "kit", "flowcell", "sentrix"),
}
_TECHNICAL_QUALIFIERS = {
    *("id", "no", "number", "name", "code", "order", "position", "model", "ch", "source", "tissue"),
    *("seq", "sequencing", "rna", "dna", "library", "prep", "extraction", "processing", "scan"),
    *("hybridization", "hybridisation", "array", "assay", "tmt", "clinical", "collection", "of"),
}


def split_words(name: str) -> list[str]:
    """Return the lower-case words of ``name``, split at punctuation, digits and camel case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def is_batch_name(name: str) -> bool:
    """Return whether ``name`` says "batch", or consists wholly of technical terms.

    ``SeqRun`` and ``scan_date`` do. ``date_last_seen`` and ``tumor_site`` do not.
    """
    if re.search("batch|flow.?cell", name, re.IGNORECASE):
        return True
    words = {word.removesuffix("id") or word for word in split_words(name)}
    units = words & _TECHNICAL_UNITS
    return bool(units) and words - units <= _TECHNICAL_QUALIFIERS


def is_endpoint_name(name: str) -> bool:
    """Return whether ``name`` has a standard term for follow-up, such as ``PFS`` or ``death``."""
    words = split_words(name)
    if re.search("vitalstatus|followup|survival", "".join(words)):
        return True
    # A metastasis may have been present at diagnosis.
    words = [word for word in words if not word.startswith("metasta")]
    return any(word in ENDPOINTS or EVENT_WORD.fullmatch(word) for word in words)


def is_duration_name(name: str) -> bool:
    """Return whether ``name`` is a time to an endpoint, or a bare unit such as ``months``."""
    words = set(split_words(name))
    return bool(words & _TIME_WORDS) and (words <= _TIME_WORDS or is_endpoint_name(name))


def is_id_name(name: str) -> bool:
    """Return whether ``name`` is an id column: ``LabID``, but not ``gene_id`` or the gene ARID."""
    key = normalize_name(name)
    has_id_affix = re.search(r"[a-z](Id|ID)$|[\W_](?i:id|identifier|uuid)$|^(?i:id)[ _.]", name)
    is_feature_id = FEATURE_NAME.fullmatch(key) or re.search("gene|entrez|probe|protein", key)
    return bool(ID_NAME.fullmatch(key) or (has_id_affix and not is_feature_id))


def find_column(requested: str, names: Iterable[str]) -> str | None:
    """Find a column by its exact name, or else by its letters and digits alone."""
    names = list(names)
    if requested in names:
        return requested
    matches = [name for name in names if normalize_name(name) == normalize_name(requested)]
    # The GDC writes demographic.vital_status.
    if not matches:
        matches = [name for name in names if name.lower().endswith(f".{requested.lower()}")]
    return matches[0] if len(matches) == 1 else None


def make_missing_column_error(
    requested: str, names: Iterable[str], table_name: str, option: Option
) -> UserError:
    """Make the error for an option that names no column."""
    names = [name for name in names if name]
    closest = find_closest_name(requested, names, 0.6)
    advice = t"Did you mean '{closest}'?" if closest else t"Name one of them with {option}."
    return UserError(
        t"{table_name} has no column '{requested}'. It has: {format_list(names, 12)}\n{advice}"
    )
