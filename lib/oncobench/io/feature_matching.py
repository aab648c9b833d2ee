"""Match the feature names of a new file to a saved model's, where they differ only in notation.

A wrong match gives a wrong prediction without any warning, so an ambiguous name stays unmatched.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from oncobench.io.gene_resolution import resolve_genes, split_entrez_suffix

_VERSIONED_ACCESSION = re.compile(r"(ENS[A-Z]*\d{11}|[NX][MRP]_\d+)\.\d+")
_NON_WORD_CHARACTER = re.compile(r"\W")
_EPIC_V2_PROBE = re.compile(r"(cg\d{8}|ch\.\w+\.\d+[FR]|rs\d+)_[TB][CO][12]\d+")


def match_feature_names(present: Sequence[str], expected: Collection[str]) -> dict[str, str]:
    """Map names of ``present`` that are not in ``expected`` to expected names that it lacks.

    The rules apply in this order, each in both directions:

    1. EPIC v2's probe suffix (``cg00001237_TC21``).
    2. Case, R's dots and ``X`` prefix, and an accession's version.
    3. An Entrez suffix (``TP53|7157``, ``TP53 (7157)``).
    4. The same human gene under a previous symbol, an alias, an Ensembl id or an Entrez id.

    Parameters
    ----------
    present
        The feature names of the new file.
    expected
        The feature names of the model.

    Returns
    -------
    dict
        In the order of ``present``. It is one to one, except that the replicate probes of one
        EPIC v2 site map to the same name.
    """
    present_names = set(present)
    missing = set(expected) - present_names
    if not missing:
        return {}
    unmatched = present_names.difference(expected)
    matches: dict[str, str] = {}

    def add_matches(pairs: Iterable[tuple[str, str]]) -> None:
        matches.update(pairs)
        unmatched.difference_update(matches)
        missing.difference_update(matches.values())

    add_matches(_pair_probes(unmatched, missing))
    if unmatched and missing:
        pairs = _pair_unique(unmatched, missing, _normalize_spelling, _normalize_spelling)
        add_matches(pair for pair in pairs if not _has_opposite_signs(*pair))
    if unmatched and missing:
        present_genes, expected_genes = resolve_genes(present_names, set(expected))
        pairs = _pair_unique(unmatched, missing, _normalize_symbol, _normalize_symbol)
        add_matches(
            (name, target)
            for name, target in pairs
            if _is_compatible_pair(
                name, target, present_genes.get(name), expected_genes.get(target)
            )
        )
        # Uniqueness is tested among all names: a file that has a gene twice is ambiguous.
        pairs = _pair_unique(present_genes, expected_genes, present_genes.get, expected_genes.get)
        add_matches(pair for pair in pairs if pair[0] in unmatched and pair[1] in missing)
    return {name: matches[name] for name in present if name in matches}


def _normalize_spelling(name: str) -> str:
    """Remove case, R's substitutions and an accession's version."""
    if match := _VERSIONED_ACCESSION.match(name):
        name = match[1] + name[match.end() :]
    if name.startswith("X") and name[1:2].isdigit():
        name = name[1:]
    return _NON_WORD_CHARACTER.sub(".", name).casefold()


def _normalize_symbol(name: str) -> str:
    symbol, _ = split_entrez_suffix(name)
    return _normalize_spelling(symbol)


def _has_opposite_signs(name: str, target: str) -> bool:
    """Return whether two names are cell populations such as ``CD4+`` and ``CD4-``."""
    return any({left, right} == {"+", "-"} for left, right in zip(name, target, strict=False))


def _is_compatible_pair(name: str, target: str, gene: str | None, target_gene: str | None) -> bool:
    """Return whether two names with one symbol differ by an Entrez suffix, and not in the gene."""
    if gene and target_gene and gene != target_gene:
        return False
    entrez_ids = {split_entrez_suffix(name)[1], split_entrez_suffix(target)[1]}
    return len(entrez_ids - {None}) == 1


def _pair_unique(
    names: Iterable[str],
    targets: Iterable[str],
    get_name_key: Callable[[str], str | None],
    get_target_key: Callable[[str], str | None],
) -> Iterator[tuple[str, str]]:
    """Yield a name and a target for each key that exactly one of each has."""
    targets_by_key = _index_unique(targets, get_target_key)
    for key, name in _index_unique(names, get_name_key).items():
        if key in targets_by_key:
            yield name, targets_by_key[key]


def _index_unique(
    names: Iterable[str], get_key: Callable[[str], str | None]
) -> dict[str | None, str]:
    index: dict[str | None, str] = {}
    repeated_keys = set()
    for name in names:
        key = get_key(name)
        if key in index:
            repeated_keys.add(key)
        index[key] = name
    for key in repeated_keys:
        del index[key]
    return index


def _pair_probes(names: Collection[str], targets: Collection[str]) -> list[tuple[str, str]]:
    """Pair the methylation probes of one site, where either name has an EPIC v2 suffix."""
    target_probes = defaultdict(list)
    for target in targets:
        if match := _EPIC_V2_PROBE.fullmatch(target):
            target_probes[match[1]].append(target)
    pairs = []
    for name in names:
        match = _EPIC_V2_PROBE.fullmatch(name)
        site = match[1] if match else name
        if site in targets:
            pairs.append((name, site))
        elif site in target_probes:
            # A name has one target, so the model's other replicates of the site stay missing.
            pairs.append((name, min(target_probes[site])))
    return pairs
