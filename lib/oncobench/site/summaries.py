"""The wording of each paper's conclusion, for every outcome: ``params/claims/papers/``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import yaml
from pydantic import ConfigDict, StringConstraints, TypeAdapter, ValidationError, with_config

from oncobench.errors import UserError
from oncobench.paths import PARAMS

SUMMARY_DIRECTORY = PARAMS / "claims" / "papers"
_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

type Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


@with_config(_CONFIG)
@dataclass(frozen=True)
class OutcomeWording:
    """A claim's clause for each outcome, and the sentence to add if its verdict is sensitive."""

    holds: Text
    fails: Text
    undecided: Text
    sensitive: str = ""


@with_config(_CONFIG)
@dataclass(frozen=True)
class Deviation:
    """One difference between the paper's study and ours. Empty ``profiles`` means all."""

    topic: Text
    paper: Text
    ours: Text
    direction: Text
    profiles: list[str] = field(default_factory=list)


@with_config(_CONFIG)
@dataclass(frozen=True)
class PaperSummary:
    """One file of ``SUMMARY_DIRECTORY``.

    The keys of ``conclusions`` are the central claims' ids. Those of ``other_findings`` are of
    further claims, which the paper's page states and which do not affect its conclusion.
    """

    paper: Text
    claimed: Text
    conclusions: dict[str, OutcomeWording]
    other_findings: dict[str, OutcomeWording] = field(default_factory=dict)
    caveat: str = ""
    deviations: list[Deviation] = field(default_factory=list)
    difficulties: list[Text] = field(default_factory=list)

    def select_deviations(self, profile: str) -> list[Deviation]:
        return [item for item in self.deviations if not item.profiles or profile in item.profiles]


def _read_summary(path: Path) -> PaperSummary:
    try:
        return TypeAdapter(PaperSummary).validate_python(yaml.safe_load(path.read_bytes()))
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read the paper's conclusions in {path}: {error}") from None
    except ValidationError as error:
        problems = [
            f"  {'.'.join(map(str, item['loc'])) or 'The file'}: {item['msg']}."
            for item in error.errors()
        ]
        raise UserError("\n".join([f"{path} has invalid fields:", *problems])) from None


def read_summaries() -> dict[str, PaperSummary]:
    """Read every file of ``SUMMARY_DIRECTORY``, by the paper's name in the ledger."""
    summaries: dict[str, PaperSummary] = {}
    for path in sorted(SUMMARY_DIRECTORY.glob("*.yaml")):
        summary = _read_summary(path)
        if summary.paper in summaries:
            raise UserError(f"{path} is a second file for the paper '{summary.paper}'. Keep one.")
        summaries[summary.paper] = summary
    return summaries
