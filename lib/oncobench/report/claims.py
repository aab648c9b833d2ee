"""A paper's statements as data, and the rules that turn evidence into a verdict."""

import math
import re
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import TypeAdapter, ValidationError

from oncobench.errors import UserError
from oncobench.messages import make_unknown_name_error
from oncobench.stats.estimates import Estimate

NO_EFFECT = "no_material_effect"
DEPENDS_ON_READING = "depends_on_reading"
INCONCLUSIVE = "inconclusive"
NOT_TESTED = "not_tested"
UPHELD = ("reproduced", "supported")
NOT_UPHELD = ("not_reproduced", "not_supported", NO_EFFECT)
# A verdict is marked as sensitive if either multiple of its margin would change it.
MARGIN_FACTORS = (2 / 3, 5 / 3)

type Outcome = Literal["holds", "fails", "undecided"]


def classify_verdict(verdict: str) -> Outcome:
    """Return whether ``verdict`` says that its claim holds, that it fails, or neither."""
    if verdict in UPHELD:
        return "holds"
    return "fails" if verdict in NOT_UPHELD else "undecided"


def _compute_rounding_tolerance(printed: str) -> float:
    """Return half a unit in the last decimal place of ``printed``."""
    return 0.5 * 10 ** int(Decimal(printed).as_tuple().exponent)


def rounds_to(value: float, printed: str) -> bool:
    """Return whether ``value`` equals the number ``printed``, at the precision of ``printed``."""
    return bool(abs(value - float(printed)) <= _compute_rounding_tolerance(printed) * (1 + 1e-9))


@dataclass(frozen=True)
class Claim:
    """One entry of a claim file. ``docs/method.md`` describes the rules and the fields."""

    paper: str
    source: str
    claim: str
    rule: Literal["matches", "within", "above", "below", "near", "noninferior", "reaches", "parts"]
    published: str = ""
    threshold: float = 0.0
    margin: float = 0.0
    unit: str = ""
    general: bool = False
    full_size: bool = False
    own_data: bool = False
    part_of: str = ""
    changed: str = ""
    needs: str = ""
    more: str = "patients"
    figure: str = ""
    central: bool = False
    reading: str = ""
    decided_as_published: bool = False
    confirmatory_on: list[str] = field(default_factory=list)
    requires: dict[str, Any] = field(default_factory=dict)

    @property
    def published_value(self) -> float:
        """``published`` as a float, or NaN if it is not a number."""
        if re.fullmatch(r"[+-]?\d*\.?\d+", self.published):
            return float(self.published)
        return math.nan

    @property
    def is_numeric(self) -> bool:
        """Whether the rule tests a printed number, as opposed to a direction."""
        return self.rule in ("matches", "within", "reaches")

    @property
    def tolerance(self) -> float:
        """The largest difference that is treated as zero."""
        if self.rule == "matches":
            return _compute_rounding_tolerance(self.published)
        return self.threshold if self.rule == "near" else self.margin

    @property
    def _direction(self) -> int:
        return -1 if self.rule == "below" else 1

    def apply_rule(self, estimate: Estimate) -> bool | None:
        """Return whether ``estimate`` satisfies the rule, or None if that is inconclusive."""
        if self.rule == "matches":
            return rounds_to(estimate.value, self.published)
        low, high = estimate.low, estimate.high
        if math.isnan(low) or math.isnan(high):
            return None
        threshold = self.threshold
        is_confirmed, is_refuted = {
            "within": (low <= self.published_value <= high, True),
            "reaches": (high >= threshold, True),
            "above": (low > threshold, high <= threshold),
            "below": (high < threshold, low >= threshold),
            "near": (-threshold <= low and high <= threshold, low > threshold or high < -threshold),
            "noninferior": (low >= threshold - self.margin, high < threshold - self.margin),
        }[self.rule]
        if is_confirmed:
            return True
        return False if is_refuted else None

    def includes_published(self, estimate: Estimate) -> bool | None:
        """Return whether the interval includes the printed value, or None if either is missing."""
        if math.isnan(self.published_value) or not estimate.low < estimate.high:
            return None
        return bool(estimate.low <= self.published_value <= estimate.high)

    def _get_largest_effect(self, estimate: Estimate) -> float:
        """Return the interval's limit in the claimed direction, measured from ``threshold``."""
        if self.rule not in ("above", "below"):
            return math.nan
        limit = estimate.low if self.rule == "below" else estimate.high
        return self._direction * (limit - self.threshold)

    def _excludes_published_effect(self, estimate: Estimate) -> bool:
        # With another threshold, the printed value is a level, which the claim need not reach.
        published_effect = self._direction * self.published_value
        return self.threshold == 0 and self._get_largest_effect(estimate) < published_effect

    def get_verdict(self, estimate: Estimate, substitute: bool) -> str:
        """Return the verdict. With ``substitute``, it says "supported" instead of "reproduced".

        An interval that excludes ``threshold`` decides the claim, whatever the effect's size. One
        that includes it still counts against the claim if it excludes the printed difference, or
        every effect as large as ``margin``.
        """
        verdict = "supported" if substitute else "reproduced"
        holds = self.apply_rule(estimate)
        if holds:
            return verdict
        if holds is False or self._excludes_published_effect(estimate):
            return f"not_{verdict}"
        return NO_EFFECT if self._get_largest_effect(estimate) <= self.margin else INCONCLUSIVE

    def depends_on_margin(self, estimate: Estimate) -> bool:
        """Return whether a somewhat smaller or larger margin would change the outcome."""
        name = "threshold" if self.rule == "near" else "margin"
        changes: list[dict[str, Any]] = [
            {name: getattr(self, name) * factor} for factor in (1, *MARGIN_FACTORS)
        ]
        verdicts = (replace(self, **change).get_verdict(estimate, True) for change in changes)
        return len(set(map(classify_verdict, verdicts))) > 1

    def estimate_sample_factor(self, estimate: Estimate) -> float:
        """Return the multiple of the sample size at which the same point estimate is conclusive.

        The interval is assumed to narrow with the square root of the sample size. The result is
        infinite if no factor up to 1,000 suffices.
        """
        value = estimate.value
        for factor in (1.5, 2, 3, 5, 10, 20, 50, 100, 1000):
            low, high = (
                value + (limit - value) / math.sqrt(factor)
                for limit in (estimate.low, estimate.high)
            )
            if self.get_verdict(Estimate(value, low, high), True) != INCONCLUSIVE:
                return factor
        return math.inf

    def explain_verdict(self, estimate: Estimate, result: str) -> str:
        """Return the verdict on ``estimate`` in words. ``result`` is the formatted estimate."""
        holds = self.apply_rule(estimate)
        if holds is not None and self.rule in ("matches", "within"):
            verb = "agrees" if holds else "disagrees"
            return f"We find {result}, which {verb} with the paper's {self.published}"
        if holds is not None:
            return f"Our result {'agrees with' if holds else 'contradicts'} the claim: {result}"
        verdict = self.get_verdict(estimate, True)
        if verdict == INCONCLUSIVE:
            return f"Our result neither supports nor contradicts the claim: {result}"
        if verdict == NO_EFFECT:
            return f"We detect no effect, and exclude one larger than {self.margin:g}: {result}"
        return f"We find no effect of the printed size: {result}"


def read_claims(path: Path) -> dict[str, Claim]:
    """Read a claim file. An invalid entry raises ``UserError``, since it could change a verdict."""
    try:
        entries = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read the claims in {path}: {error}") from None
    if not (isinstance(entries, dict) and all(isinstance(item, dict) for item in entries.values())):
        raise UserError(f"{path} must hold each claim's id, with its fields indented beneath it.")
    claims: dict[str, Claim] = {}
    for name, entry in entries.items():
        try:
            claims[name] = _parse_claim(entry, claims)
        except UserError as error:
            raise UserError(f"{path}, claim '{name}': {error}") from None
    return claims


def _parse_claim(entry: dict, previous_claims: dict[str, Claim]) -> Claim:
    field_names = [claim_field.name for claim_field in fields(Claim)]
    if unknown_fields := [name for name in entry if name not in field_names]:
        raise make_unknown_name_error("field", str(unknown_fields[0]), field_names)
    if isinstance(entry.get("published"), int | float):
        raise UserError("Put `published` in quotes, which keeps the digits that were printed.")
    try:
        claim = TypeAdapter(Claim).validate_python(entry)
    except ValidationError as error:
        first_error = error.errors()[0]
        raise UserError(f"{first_error['loc'][0]}: {first_error['msg']}.") from None
    if claim.rule in ("matches", "within") and math.isnan(claim.published_value):
        raise UserError(f'The rule {claim.rule} needs a plain number, as in published: "0.95".')
    if claim.rule == "noninferior" and not claim.margin:
        raise UserError("The rule noninferior needs a margin, as in margin: 0.03.")
    if claim.central and claim.part_of:
        raise UserError("A central claim cannot be part of another. Remove `central` or `part_of`.")
    if claim.part_of and claim.part_of not in previous_claims:
        raise UserError(f"It is part of '{claim.part_of}', which must precede it in the file.")
    return claim
