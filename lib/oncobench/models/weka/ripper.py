"""RIPPER, the rule learner that WEKA calls JRip."""

import math
from dataclasses import dataclass

import numpy as np

from oncobench.models.weka.cuts import TOLERANCE, SortedColumns, sort_columns
from oncobench.models.weka.description_length import Coverage, DescriptionLengthCoder
from oncobench.models.weka.estimator import SeededClassifier, sum_cell_weights
from oncobench.models.weka.foil import find_best_condition
from oncobench.models.weka.rules import Rule, compute_coverage_mask, find_first_matches
from oncobench.models.weka.sampling import (
    create_random_state,
    interleave_rows,
    shuffle_rows,
    spawn_random_state,
)

_N_FOLDS = 3
_N_OPTIMISATIONS = 2
_MIN_WEIGHT = 2.0
_MAX_SURPLUS_BITS = 64.0


class JRip(SeededClassifier):
    """RIPPER rule learner, with two optimisation passes.

    Rules are grown and pruned for each class in order of increasing weight. The class with the
    highest weight is the default.

    Parameters
    ----------
    random_state : int or None, default=1
        The seed of the splits into growing and pruning rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    rules_ : list of Rule
        The rules, in the order in which they are tried. The last is empty.
    counts_ : ndarray of shape (n_rules, n_classes)
        The class weights of the training rows that each rule classifies.

    References
    ----------
    Cohen (1995), Fast effective rule induction. ICML.
    """

    def _fit_encoded(self, X: np.ndarray, y: np.ndarray, w: np.ndarray, n_classes: int) -> None:
        columns = sort_columns(X)
        state = create_random_state(self.random_state)
        n_possible_conditions = 2 * (np.count_nonzero(np.diff(columns.values)) + X.shape[1])
        totals = np.bincount(y, w)
        shuffled = shuffle_rows(spawn_random_state(state), np.arange(n_classes))
        rarest_first = shuffled[np.argsort(totals[shuffled], kind="stable")]
        class_rank = np.argsort(rarest_first)[y]
        rows = np.arange(len(y))
        self.rules_: list[Rule] = []
        for rank, label in enumerate(rarest_first[:-1]):
            positive = w * (y == label)
            if positive[rows].any():
                class_fraction = totals[label] / totals[rarest_first[rank:]].sum()
                coder = DescriptionLengthCoder(
                    positive[rows].sum(), w[rows].sum(), class_fraction, n_possible_conditions
                )
                learner = _ClassLearner(X, columns, class_rank, positive, w, rows, coder, state)
                rules = learner.fit_rules()
                self.rules_ += rules
                rows = learner.select_uncovered(rules, rows)
        self.rules_.append([])
        self.counts_ = sum_cell_weights(
            find_first_matches(self.rules_, X), len(self.rules_), y, w, n_classes
        )
        self.counts_[~self.counts_.any(axis=1), rarest_first[-1]] = 1

    def _predict_scores(self, X: np.ndarray) -> np.ndarray:
        return self.counts_[find_first_matches(self.rules_, X)]


@dataclass
class _ClassLearner:
    """Learn the rules for the class whose rows have non-zero weight in ``positive``."""

    X: np.ndarray
    columns: SortedColumns
    class_rank: np.ndarray
    positive: np.ndarray
    w: np.ndarray
    rows: np.ndarray
    coder: DescriptionLengthCoder
    state: np.ndarray

    def fit_rules(self) -> list[Rule]:
        rules = self.run_covering_pass(None)
        for _ in range(_N_OPTIMISATIONS):
            rules = self.run_covering_pass(rules)
            kept, _ = self.coder.drop_costly_rules(
                self.compute_coverage(rules), range(len(rules))[::-1]
            )
            rules = [rules[index] for index in kept]
        return rules

    def run_covering_pass(self, previous_rules: list[Rule] | None) -> list[Rule]:
        """Optimise each of ``previous_rules``, then add rules for the uncovered positives."""
        rules = list(previous_rules or [])
        rows = self.rows
        index = 0
        bits = min_bits = 0.0
        while self.positive[rows].any():
            stratified = self.stratify_rows(rows)
            if previous_rules is None and index == 0:
                rows = stratified  # WEKA keeps the first shuffle as the order for the whole stage.
            while (
                index < len(rules) and not compute_coverage_mask(rules[index], self.X, rows).any()
            ):
                index += 1
                stratified = self.stratify_rows(stratified)
            growing_rows, pruning_rows = np.split(
                stratified, [len(rows) * (_N_FOLDS - 1) // _N_FOLDS]
            )
            if index < len(rules):
                rules[index] = self.optimise_rule(rules, index, growing_rows, pruning_rows)
            else:
                rules.append(
                    self.prune_rule(
                        self.grow_rule([], growing_rows), pruning_rows, use_accuracy=False
                    )
                )
                bits += self.compute_added_bits(rules, index)
                min_bits = min(min_bits, bits)
                new_coverage = self.compute_coverage(rules)[-1]
                if (
                    bits > min_bits + _MAX_SURPLUS_BITS
                    or new_coverage.positive == 0
                    or new_coverage.is_mostly_wrong
                ):
                    return rules[:-1]
            rows = self.select_uncovered([rules[index]], rows)
            index += 1
        return rules

    def optimise_rule(
        self, rules: list[Rule], index: int, growing_rows: np.ndarray, pruning_rows: np.ndarray
    ) -> Rule:
        """Return the rule at ``index``, its revision or its replacement, by description length."""
        before, original, after = rules[:index], rules[index], rules[index + 1 :]
        pruning_rows = self.select_uncovered(after, pruning_rows)
        variants = [
            self.prune_rule(
                self.grow_rule(initial_rule, growing_rows), pruning_rows, use_accuracy=True
            )
            for initial_rule in (original, [])
        ]
        return min(
            [original, *variants],
            key=lambda rule: self.compute_added_bits([*before, rule, *after], index),
        )

    def stratify_rows(self, rows: np.ndarray) -> np.ndarray:
        class_rank = self.class_rank[rows]
        classes = [
            shuffle_rows(self.state, rows[class_rank == rank])
            for rank in range(class_rank.max() + 1)
        ]
        return interleave_rows(np.concatenate(classes), _N_FOLDS)

    def grow_rule(self, rule: Rule, rows: np.ndarray) -> Rule:
        """Add conditions until the rule covers no negative row."""
        rows = rows[compute_coverage_mask(rule, self.X, rows)]
        while (self.positive[rows] == 0).any():
            feature, bound, above, covered = find_best_condition(
                self.columns, self.positive, self.w, rows
            )
            if covered < _MIN_WEIGHT - TOLERANCE:
                break
            threshold = math.nextafter(bound, -math.inf) if above else bound
            rule = [*rule, (feature, threshold, above)]
            rows = rows[compute_coverage_mask(rule[-1:], self.X, rows)]
        return rule

    def prune_rule(self, rule: Rule, rows: np.ndarray, *, use_accuracy: bool) -> Rule:
        """Return the prefix of ``rule`` with the best precision, or accuracy, on ``rows``."""
        if not len(rows):
            return rule
        total, positive = self.w[rows].sum(), self.positive[rows].sum()
        best_score, length = (positive + 1) / (total + 2), 0
        for i, condition in enumerate(rule):
            rows = rows[compute_coverage_mask([condition], self.X, rows)]
            weight, true_positive = self.w[rows].sum(), self.positive[rows].sum()
            true_negative = total - positive - (weight - true_positive)
            if use_accuracy:
                score = (true_positive + true_negative) / total
            else:
                score = (true_positive + 1) / (weight + 2)
            if score > best_score + 1e-12:
                best_score, length = score, i + 1
        return rule[:length]

    def select_uncovered(self, rules: list[Rule], rows: np.ndarray) -> np.ndarray:
        for rule in rules:
            rows = rows[~compute_coverage_mask(rule, self.X, rows)]
        return rows

    def compute_coverage(self, rules: list[Rule]) -> list[Coverage]:
        rows = self.rows
        coverages = []
        for rule in rules:
            covered = compute_coverage_mask(rule, self.X, rows)
            covered_rows, rows = rows[covered], rows[~covered]
            true_positive = float(self.positive[covered_rows].sum())
            coverages.append(
                Coverage(
                    len(rule), true_positive, float(self.w[covered_rows].sum()) - true_positive
                )
            )
        return coverages

    def compute_added_bits(self, rules: list[Rule], index: int) -> float:
        """Return the description length with the rule at ``index``, minus that without it."""
        with_rule = self.coder.compute_min_bits(self.compute_coverage(rules), index + 1)
        without_rule = self.coder.compute_min_bits(
            self.compute_coverage(rules[:index] + rules[index + 1 :]), index
        )
        return self.coder.compute_rule_bits(len(rules[index])) + with_rule - without_rule
