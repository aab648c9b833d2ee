"""The catalogue of data sets, ``params/datasets.yaml``. This module loads no data set."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from oncobench.data.catalogue.downloads import RemoteFile
from oncobench.data.cohort import Source
from oncobench.errors import UserError
from oncobench.messages import find_closest_name
from oncobench.paths import PARAMS

CATALOGUE = PARAMS / "datasets.yaml"
STARTER = Path(__file__).parents[1] / "starter"


@dataclass(frozen=True)
class Entry:
    """One data set. The header comment of ``params/datasets.yaml`` documents the fields."""

    name: str
    source: Source
    credit: str
    terms: str
    files: tuple[RemoteFile, ...] = ()
    packaged: str = ""
    wheel: dict[str, str] | None = None
    convert: str = ""
    derive: str = ""
    labels: str = ""
    other_sites: tuple[str, ...] = ()
    class_sizes: dict[str, int] | None = None
    members: Sequence[str] = ()
    samples_in: str = ""
    mapped: bool = False
    samples: int = 0
    features: int = 0
    classes: int = 0
    labelled: int = 0

    @property
    def is_table(self) -> bool:
        """Whether this is a plain table, as opposed to a cohort."""
        return not self.labels


def get_cancer_code(file: RemoteFile) -> str:
    """Return the cancer code in the name of ``file``: ACC for ``mutation/ACC.mc3.rds``."""
    return Path(file.path).name.partition(".")[0]


def _expand_template(
    template: str, item: dict[str, Any], document: dict[str, Any]
) -> Iterator[Entry]:
    """Yield the entry for ``item``, or one per cancer if ``template`` contains ``{cancer}``."""
    item = dict(item)
    file_specs = item.pop("files", {})
    bytes_per_value = item.pop("bytes_per_value", 0)
    files = [RemoteFile(path, **{"sha256": ""} | spec) for path, spec in file_specs.items()]
    samples = item.pop("samples", 0)
    if isinstance(samples, dict):
        (pattern,) = files
        files = [
            RemoteFile(
                pattern.path.format(cancer=cancer),
                "",
                pattern.url.format(cancer=cancer),
                round(count * item.get("features", 0) * bytes_per_value),
            )
            for cancer, count in samples.items()
        ]
    if cancers := item.pop("cancers", None):
        files = [file for file in files if get_cancer_code(file) in cancers]
    stated = {field.name: item.pop(field.name) for field in fields(Source) if field.name in item}
    file_groups = [[file] for file in files] if "{cancer}" in template else [files]
    for file_group in file_groups:
        name = template.format(cancer=get_cancer_code(file_group[0]) if file_group else "")
        *prefixes, configuration = name.split("/")
        cancer = "".join(prefixes[1:])
        inferred: dict[str, Any] = {"cancer": cancer, "configuration": configuration}
        subtype = document["subtypes"].get(cancer, {})
        sizes = {}
        if item.get("labels") not in (None, "tissue") and subtype:
            inferred["labels_from"] = subtype["from"]
            inferred["defines_labels"] = stated["modality"] in subtype.get("defined_by", [])
            counts = document.get("labelled", {}).get(cancer, ())
            sizes = dict(zip(("labelled", "classes"), counts, strict=False))
        yield Entry(
            name,
            Source(**inferred | stated),
            files=tuple(file_group),
            other_sites=tuple(subtype.get("other_sites", ())),
            samples=samples[cancer] if isinstance(samples, dict) else samples,
            **sizes | item,
        )


@cache
def load_entries() -> dict[str, Entry]:
    """Return every data set by name, in alphabetical order."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    document = yaml.load(CATALOGUE.read_bytes(), loader)
    entries = {
        entry.name: entry
        for template, item in document["datasets"].items()
        for entry in _expand_template(template, item, document)
    }
    return dict(sorted(entries.items()))


def _make_unknown_name_error(pattern: str) -> UserError:
    nearest_name = find_closest_name(pattern, load_entries(), 0)
    return UserError(
        f"No data set matches {pattern}. The nearest name is {nearest_name}.\n"
        f"{CATALOGUE} lists them all."
    )


def get_entry(name: str) -> Entry:
    """Return the entry called ``name``, or raise a ``UserError`` with the nearest name."""
    if name not in load_entries():
        raise _make_unknown_name_error(name)
    return load_entries()[name]


def source(name: str) -> Source:
    """Return the provenance and caveats of a catalogue data set, without loading it.

    Parameters
    ----------
    name : str
        The exact name of a cohort or table in ``params/datasets.yaml``.

    Returns
    -------
    Source
        The data set's cancer, modality, origin and caveats.

    Examples
    --------
    >>> source("starter/BRCA/methylation").label_selected
    True
    """
    return get_entry(name).source


def match_names(patterns: Iterable[str]) -> list[str]:
    """Return the names, of cohorts and tables alike, that match shell-style patterns.

    Each name comes once, in the order of the patterns. ``*`` also matches ``/``.
    """
    names: list[str] = []
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        if not (matches := [name for name in load_entries() if fnmatchcase(name, pattern)]):
            raise _make_unknown_name_error(pattern)
        names += matches
    return list(dict.fromkeys(names))
