"""Find the sample id column, and match ids that R, a spreadsheet or a pipeline has altered."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

from oncobench.column_names import ID_NAME, is_id_name
from oncobench.diagnostics import NoteLog
from oncobench.io.barcodes import match_ids, parse_barcode
from oncobench.messages import format_list
from oncobench.value_parsing import MISSING_NUMBER_TOKENS, is_number, normalize_name

_ROW_NUMBERS = re.compile(r"|unnamed0\d?|index|x|1|row|no|nr")
_ZERO_PADDED = re.compile(r"[Xx]?0\d+")
_NON_WORD = re.compile(r"\W")
_WORD = re.compile(r"[^\W_]+")
# A file's ending, with the words that tools put before it.
_FILE_SUFFIX = re.compile(
    r"([._/-](aligned|sorted(bycoord)?|out|markdup|dedup|readspergene|accepted_hits|htseq|genes"
    r"|isoforms|quant|abundance|counts?|rna_seq|(augmented_)?star_gene_counts))*"
    r"\.([bs]am|cram|f(ast)?q|cel|rcc|idat|raw|mzml|txt|tsv|tab|sf|counts?|results|maf)"
    r"(\.(gz|bz2|xz|zst))?$",
    re.IGNORECASE,
)
_ARCHIVE_ID = re.compile(r"(TCGA|TARGET|GTEX|MB|ACH)[-._]\w+|GSM\d+|[SED]RR\d+", re.IGNORECASE)


def match_id_variants(ids: Collection[str], others: Collection[str]) -> dict[str, str]:
    """Pair the ids that differ from one in ``others`` only as R or a spreadsheet changes them.

    R turns ``MB-2`` into ``MB.2`` and ``007`` into ``X007``; a spreadsheet turns ``007`` into
    ``7``. A pair is made only when neither id could be another's.
    """
    id_set = frozenset(ids)
    other_set = frozenset(others)
    if id_set <= other_set or other_set <= id_set:
        return {}
    # Where both lists keep their zeros, 007 and 7 are different samples.
    is_zero_padded = all(any(map(_ZERO_PADDED.fullmatch, group)) for group in (id_set, other_set))
    ids_by_key = _index_by_variant_key(id_set, is_zero_padded)
    others_by_key = _index_by_variant_key(other_set, is_zero_padded)
    pairs = {ids_by_key[key]: others_by_key[key] for key in ids_by_key.keys() & others_by_key}
    matches = {i: pairs[i] for i in ids if i in pairs and i not in other_set}
    unmatched_ids = id_set - other_set - set(matches)
    unmatched_others = other_set - id_set - set(matches.values())
    matches |= _match_file_names(unmatched_ids, unmatched_others)
    reverse_matches = _match_file_names(unmatched_others, unmatched_ids)
    return matches | {sample: file for file, sample in reverse_matches.items()}


@lru_cache(maxsize=2)  # The labels' ids are compared with each candidate column in turn.
def _index_by_variant_key(ids: frozenset[str], is_zero_padded: bool) -> Mapping[str, str]:
    """Map the key that an id shares with its variants to that id, if no other of ``ids`` has it."""

    def normalize_id(sample: str) -> str:
        sample = sample.casefold()
        if sample[0] == "x" and sample[1:2].isdecimal():
            sample = sample[1:]
        if (integer := sample.removesuffix(".0")).isdecimal():
            return integer if is_zero_padded else integer.lstrip("0")
        return sample if sample.isalnum() else _NON_WORD.sub(".", sample)

    keys = {i: normalize_id(i) for i in ids if i and not parse_barcode(i)}
    counts = Counter(keys.values())
    return {key: i for i, key in keys.items() if counts[key] == 1}


def is_file_name(name: str) -> bool:
    """Return whether ``name`` is a data file's path, such as ``aligned/S01.sorted.bam``."""
    return "." in name and bool(_FILE_SUFFIX.search(name))


def _match_file_names(names: Collection[str], ids: Collection[str]) -> dict[str, str]:
    """Pair each file with the longest id in its path, where no other file has that id as well."""
    files = [name for name in names if is_file_name(name)]
    if not files:
        return {}
    ids_by_tokens = {tuple(_WORD.findall(i.casefold())): i for i in ids if not is_file_name(i)}
    files_by_id: dict[str, list[str]] = {}
    for file in files:
        tokens = _WORD.findall(_FILE_SUFFIX.sub("", file).casefold())
        spans = (
            tuple(tokens[start:stop]) for start, stop in combinations(range(len(tokens) + 1), 2)
        )
        # A bare number could be a lane's or a run's, unless it is the file's whole name.
        matching_spans = {
            span
            for span in spans
            if span in ids_by_tokens
            and not (span[0].isdigit() and len(span) == 1 and span[0] != _get_file_stem(file))
        }
        longest = [span for span in matching_spans if len(span) == max(map(len, matching_spans))]
        if len(longest) == 1:
            files_by_id.setdefault(ids_by_tokens[longest[0]], []).append(file)
    matches = {}
    for sample, candidates in files_by_id.items():
        if len(candidates) > 1:
            candidates = [file for file in candidates if _get_file_stem(file) == sample]
        if len(candidates) == 1:
            matches[candidates[0]] = sample
    return matches


def _get_file_stem(file: str) -> str:
    parts = re.split(r"[/\\]", _FILE_SUFFIX.sub("", file))
    return next((part for part in reversed(parts) if part), file)


def replace_file_names(names: Sequence[str], ids: Collection[str], notes: NoteLog) -> list[str]:
    """Replace each file name in ``names`` with the one of ``ids`` that it contains, or its stem."""
    files = [name for name in names if is_file_name(name) and name not in ids]
    if not files:
        return list(names)
    replacements = {file: _get_file_stem(file) for file in files} | _match_file_names(
        files, set(ids) - set(names)
    )
    renamed = [replacements.get(name, name) for name in names]
    if len(set(renamed)) < len(set(names)):
        return list(names)
    notes.add(
        "ids.from_file_names",
        t"Took the sample ids from the file names: "
        t"{format_list(f'{file} is {sample}' for file, sample in replacements.items())}.",
    )
    return renamed


def normalize_id_variants(id_lists: Sequence[list[str]]) -> list[list[str]]:
    """Replace each id with its matching variant from an earlier one of ``id_lists``."""
    normalized: list[list[str]] = []
    for ids in id_lists:
        matches = (
            match_id_variants(ids, [i for earlier in normalized for i in earlier])
            if normalized
            else {}
        )
        normalized.append([matches.get(i, i) for i in ids])
    return normalized


def mark_matching_ids(ids: Sequence[str], others: Collection[str]) -> np.ndarray:
    """Return a mask of the ``ids`` that match one of ``others``, exactly or as a variant."""
    if not others:
        return np.zeros(len(ids), bool)
    matches = match_ids(ids, others) | match_id_variants(ids, others)
    return np.array([bool(i) and i in matches for i in ids], bool)


def mark_archive_ids(names: Sequence[str]) -> np.ndarray:
    """Return a mask of the ``names`` that are sample ids of a public archive, such as GEO."""
    return np.array([bool(_ARCHIVE_ID.match(name)) for name in names], bool)


def is_row_number_column(name: str, cells: Sequence[str]) -> bool:
    """Return whether a column has the row numbers of pandas, R or a spreadsheet, in any order."""
    return bool(_ROW_NUMBERS.fullmatch(normalize_name(name))) and has_unique_integers(cells)


def is_row_sequence(values: np.ndarray) -> bool:
    """Return whether ``values`` are row numbers: increasing, or consecutive in any order."""
    if len(values) < 10 or (values != np.round(values)).any():
        return False
    if (np.diff(values) > 0).all():
        return True
    return values.min() in (0, 1) and bool((np.diff(np.sort(values)) == 1).all())


def has_unique_integers(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and all(re.fullmatch(r"\d+(\.0)?", c) for c in cells)


def rank_id_columns[Key](columns: Mapping[Key, tuple[str, Sequence[str]]]) -> list[Key]:
    """List the columns that could hold sample ids, likeliest first.

    ``columns`` gives each one's name and cells, from left to right.
    """
    ranks: dict[Key, tuple[int, bool, bool]] = {}
    row_number_keys = []
    is_first = True
    for key, (name, cells) in columns.items():
        distinct = set(cells)
        missing = {cell for cell in distinct if cell.lower() in MISSING_NUMBER_TOKENS}
        distinct_count = len(distinct) - len(missing)
        present = [cell for cell in cells if cell not in missing] if distinct_count else []
        has_duplicates = distinct_count < len(present)
        if present and is_row_number_column(name, present):
            row_number_keys.append(key)
            continue
        is_id_word = ID_NAME.fullmatch(normalize_name(name))
        distinct_threshold = min(2, len(cells) - 1) if is_id_word else len(cells) / 2
        if is_id_name(name) and distinct_count > distinct_threshold:
            ranks[key] = 0, has_duplicates, "sample" not in normalize_name(name)
        elif distinct_count > 2 and all(map(is_file_name, present)):
            ranks[key] = 1, has_duplicates, False
        elif distinct_count > len(cells) / 2 and not all(map(is_number, present)):
            ranks[key] = (1 if is_first and not has_duplicates else 3), has_duplicates, False
        elif is_first and present and has_unique_integers(present):
            ranks[key] = 4, has_duplicates, False
        is_first = False
    # Two files that both number their rows must not be joined by those numbers when they have
    # ids of their own.
    if not any(rank[0] < 2 for rank in ranks.values()):
        ranks |= dict.fromkeys(row_number_keys, (2, False, False))
    else:
        ranks = {key: rank for key, rank in ranks.items() if rank[:2] != (3, True)}
    return sorted(ranks, key=lambda key: ranks[key])
