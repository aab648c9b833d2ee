"""The description length in bits of a rule set and its exceptions, which RIPPER minimises.

Quinlan (1995), MDL and categorical theories (continued). ICML.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple


class Coverage(NamedTuple):
    """A rule's number of conditions, and the weight it covers that no earlier rule does."""

    n_conditions: int
    positive: float
    negative: float

    @property
    def is_mostly_wrong(self) -> bool:
        """Whether at least half of the covered weight is negative."""
        return self.negative > 0 and self.negative >= self.positive - 1e-9


@dataclass(frozen=True)
class DescriptionLengthCoder:
    """Compute the description lengths of rule sets for one class.

    Attributes
    ----------
    positive, total
        The weight of the class, and of all rows that the rules must classify.
    false_positive_fraction
        The expected fraction of errors that are false positives.
    n_possible_conditions
        The number of distinct conditions in the training set.
    """

    positive: float
    total: float
    false_positive_fraction: float
    n_possible_conditions: int

    def compute_rule_bits(self, n_conditions: int) -> float:
        """Return a rule's length, halved because conditions are redundant."""
        if n_conditions == 0:
            return 0.0
        bits = math.log2(n_conditions)
        if n_conditions > 1:
            bits += 2 * math.log2(bits)
        return (
            bits + _compute_subset_bits(self.n_possible_conditions, n_conditions, n_conditions)
        ) / 2

    def compute_exception_bits(self, rules: list[Coverage]) -> float:
        """Return the bits that encode the rows that ``rules`` misclassify."""
        true_positive = sum(rule.positive for rule in rules)
        false_positive = sum(rule.negative for rule in rules)
        false_negative = self.positive - true_positive
        covered = true_positive + false_positive
        uncovered = self.total - covered
        expected_positive, expected_negative = false_positive, false_negative
        if covered > uncovered + 1e-6:
            expected_positive = self.false_positive_fraction * (false_positive + false_negative)
        else:
            expected_negative = (1 - self.false_positive_fraction) * (
                false_positive + false_negative
            )
        return (
            math.log2(self.total + 1)
            + _compute_subset_bits(covered, false_positive, expected_positive)
            + _compute_subset_bits(uncovered, false_negative, expected_negative)
        )

    def drop_costly_rules(self, rules: list[Coverage], indices: range) -> tuple[list[int], float]:
        """Drop in turn each rule at ``indices`` that does not reduce the description length.

        Return the indices of the remaining rules, and the number of bits saved.
        """
        kept = list(range(len(rules)))
        saved_bits = 0.0
        for index in indices:
            others = [i for i in kept if i != index]
            saving = (
                self.compute_rule_bits(rules[index].n_conditions)
                + self.compute_exception_bits([rules[i] for i in kept])
                - self.compute_exception_bits([rules[i] for i in others])
            )
            if saving > -1e-6 or rules[index].is_mostly_wrong:
                kept = others
                saved_bits = saved_bits + saving
        return kept, saved_bits

    def compute_min_bits(self, rules: list[Coverage], start: int) -> float:
        """Return the exception bits, minus the saving from dropping rules from ``start`` on."""
        kept, saved_bits = self.drop_costly_rules(rules, range(start, len(rules)))
        return self.compute_exception_bits([rules[i] for i in kept]) - saved_bits


def _compute_subset_bits(size: float, n_selected: float, n_expected: float) -> float:
    """Return the bits that encode ``n_selected`` of ``size`` items, given ``n_expected``."""
    if size < 1e-6 or n_expected < 1e-6 * size:
        return 0.0
    probability = min(n_expected / size, 1 - 1e-12)
    return -n_selected * math.log2(probability) - (size - n_selected) * math.log2(1 - probability)
