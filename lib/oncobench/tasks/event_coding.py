"""Determine which values of an event indicator denote the event, from the file or an option."""

import re
from collections.abc import Collection

import pandas as pd

from oncobench.column_names import ENDPOINTS, EVENT_WORD, split_words
from oncobench.diagnostics import NoteLog
from oncobench.errors import UserError
from oncobench.levels import clean_cell, mask_placeholders, normalize_level
from oncobench.messages import format_list
from oncobench.rendering import Option
from oncobench.tasks.labels import OutcomeColumns

_NO_EVENT_WORD = re.compile(r"alive|living|surviv(ed|or|ing)|cens(or(ed|ing|ship)?)?|cnsr|ned|free")
_DEATH_WORD = re.compile(r"dead|deaths?|deceased|died|dod|expired")
_NEGATIONS = {"no", "not", "non", "never", "without"}
_BOOLEANS = {"yes": True, "y": True, "true": True, "t": True}
_BOOLEANS |= {"no": False, "n": False, "false": False, "f": False}
_BITS = {"1": True, "0": False}
# A name says "event" only if it consists wholly of event words, endpoints and these.
_STATUS_WORDS = {"status", "stat", "fustat", "indicator", "ind", "flag", "e"}
_QUALIFIERS = {
    *("vital", "overall", "survival", "surv", "disease", "cancer", "tumor", "tumour", "specific"),
    *("distant", "local", "biochemical", "new", "any", "of", "from", "or", "is", "has", "had"),
    *("observed", "occurred", "patient", "demographic", "ch", "bin", "binary", "code"),
}
_LEGEND = re.compile(r"(\d+)\s*[=:-]\s*([^\W\d][^\d;,/()=]*)|([^\W\d][^\d;,/()=]*)=\s*(\d+)")


def parse_events(columns: OutcomeColumns, notes: NoteLog) -> pd.Series:
    """Return 1 for an event, 0 for censoring, and NaN where ``columns.label`` has no value."""
    cells = mask_placeholders(columns.label)
    name = str(columns.label.name)
    values = sorted(cells.dropna().unique())
    saved_levels = set(map(normalize_level, columns.saved_levels))
    if columns.event_value:
        events = _match_values(columns.event_value, values)
        matched = set(map(normalize_level, events))
        parts = []
        if normalize_level(columns.event_value) not in matched:
            parts = columns.event_value.split(",")
        if unmatched := [part.strip() for part in parts if normalize_level(part) not in matched]:
            raise UserError(
                t"'{name}' of {columns.table_name} has no value '{unmatched[0]}' among the "
                t"measured samples. It has: {format_list(values, 8)}\n"
                t"Check {Option('event')}."
            )
    elif saved_levels and saved_levels.issuperset(map(normalize_level, values)):
        events = _match_values(columns.saved_event_value, values)
    else:
        meanings = {value: _classify_value(value, name) for value in values}
        events = [value for value in values if meanings[value]]
        if None in meanings.values():
            raise _make_ambiguous_event_error(name, columns.table_name, meanings)
        if not _is_single_endpoint(events, name):
            raise _make_ambiguous_event_error(name, columns.table_name, dict.fromkeys(values))
    censored = [value for value in values if value not in events]
    notes.add(
        "events.coding",
        t"{columns.table_name}: In '{name}', the event is {format_list(events, 6)}; censored is "
        t"{format_list(censored, 6)}.",
    )
    return cells.isin(events).astype(float).where(cells.notna())


def is_event_indicator(name: str, values: Collection[str]) -> bool:
    """Return whether ``values`` under ``name`` say in words who had an event and who did not."""
    words = split_words(name)
    has_event_name = any(word in ENDPOINTS or EVENT_WORD.fullmatch(word) for word in words)
    if has_event_name or "vital" in words:
        return len(values) == 2
    return {_classify_words(value) for value in values} == {True, False}


def _is_single_endpoint(events: list[str], name: str) -> bool:
    """Return whether all of the values in ``events`` must be events of the endpoint ``name``."""
    phrases = {" ".join(split_words(value)) for value in events}
    words = set(split_words(name))
    if len(phrases - {"", *_BOOLEANS}) <= 1 or words & {"pfs", "efs", "dfs"}:
        return True
    is_cause_specific = bool(words & {"dss", "specific", "cancer", "disease"})
    return not is_cause_specific and all(_DEATH_WORD.search(phrase) for phrase in phrases)


def get_endpoint_kinds(name: str) -> set[str]:
    """Return "death" if ``name`` is of survival, and "progression" if of an earlier event."""
    kinds = set()
    for word in split_words(name):
        if word in ("os", "dss", "overall", "vital") or _DEATH_WORD.fullmatch(word):
            kinds.add("death")
        elif word in ENDPOINTS or (EVENT_WORD.fullmatch(word) and not word.startswith("event")):
            kinds.add("progression")
    return kinds


def _match_values(stated: str, values: list[str]) -> list[str]:
    """Return the ``values`` that ``stated`` names: as a whole, or as a list with commas."""
    exact_matches = [value for value in values if normalize_level(value) == normalize_level(stated)]
    parts = set(map(normalize_level, stated.split(",")))
    return exact_matches or [value for value in values if normalize_level(value) in parts]


def _classify_value(value: str, name: str) -> bool | None:
    """Return whether ``value`` is the event, or None if neither it nor ``name`` proves that."""
    code = f"{float(value):g}" if re.fullmatch(r"\d+(\.\d*)?([eE][-+]?\d+)?", value) else value
    words = split_words(code)
    polarity = _get_polarity(name)
    if len(words) == 1 and words[0] in _BOOLEANS:
        # A bare "DFS: yes" may say that the patient is free of disease.
        is_unclear = polarity is None or ENDPOINTS.issuperset(split_words(name))
        return None if is_unclear else _BOOLEANS[words[0]] == polarity
    if words:
        return _classify_words(value)
    if legend := _parse_legend(name):
        return legend.get(code)
    if name.upper() == "CNSR" and code.isdigit():
        return code == "0"  # CDISC ADaM: 0 is the event, and each reason for censoring is positive.
    return _BITS.get(code) if polarity else None


def _classify_words(value: str) -> bool | None:
    """Return whether the words of ``value`` name an event. Any digit code is ignored."""
    words = split_words(value.replace("free", " free"))
    if not words:
        return None
    has_event = any(map(EVENT_WORD.fullmatch, words))
    if words[0] in _NEGATIONS:
        return False if has_event or "disease" in words else None
    if words[-1] == "free":
        # "Dead, tumour free" is an event for overall survival, and not for every endpoint.
        return None if words[0] in ("dead", "died", "deceased") else False
    if any(map(_NO_EVENT_WORD.fullmatch, words)):
        return None if has_event else False
    return True if has_event and _NEGATIONS.isdisjoint(words) else None


def _get_polarity(name: str) -> bool | None:
    """Return True if ``name`` says that the event happened, False if it says the opposite."""
    words = [word for word in split_words(name.replace("free", " free")) if word not in _QUALIFIERS]
    terms = [word for word in words if word not in _STATUS_WORDS]
    joined = [re.sub(r"(status|event)$", "", term) or term for term in terms]
    # A "vital status" or a "survival status" of 1 is as often alive as dead.
    if not terms and {"vital", "survival", "surv"} & set(split_words(name)):
        return None
    if words and all(term in ENDPOINTS or EVENT_WORD.fullmatch(term) for term in joined):
        return True
    is_negated = len(terms) == 1 and _NO_EVENT_WORD.fullmatch(terms[0])
    if words == terms and (is_negated or terms[-1:] == ["free"]):
        return False
    return None


def _parse_legend(name: str) -> dict[str, bool | None]:
    """Return the meaning of each code that a name such as ``Status (0=alive, 1=dead)`` explains."""
    legend = {}
    for first_code, words_after, words_before, last_code in _LEGEND.findall(name):
        legend[first_code or last_code] = _classify_words(words_after or words_before)
    if set(legend.values()) == {True} and legend.keys() <= _BITS.keys():
        return dict.fromkeys(_BITS, False) | legend
    return legend


def _make_ambiguous_event_error(
    name: str, table_name: str, meanings: dict[str, bool | None]
) -> UserError:
    """Make the error for an ambiguous coding. It suggests a value only if there is evidence."""
    suggested = [value for value, meaning in meanings.items() if meaning]
    if {clean_cell(value) for value in meanings} <= _BITS.keys():
        suggested = ["0"] if _get_polarity(name) is False else []
    elif all(not split_words(value) for value in meanings):
        suggested = []
    elif _get_polarity(name) and set(meanings) == {"Checked", "Unchecked"}:
        suggested = ["Checked"]  # REDCap's checkboxes.
    example = Option("event", f"{name}={','.join(suggested) or 'VALUE'}", is_quoted=True)
    return UserError(
        t"It is not clear which value of '{name}' in {table_name} is the event: "
        t"{format_list(meanings, 8)}.\nSay which, as in {example}."
    )
