"""Checks for lesson 4. ``column`` is one receptor's printed numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from oncobench.papers.banupriya import receptors
from oncobench.report.claims import rounds_to
from oncobench.workshop.feedback import BLANK_MESSAGE, NotYetError, make_check, require_true
from oncobench.workshop.values import align_values, require_close


def _get_sizes_and_means(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    sizes = column[["negative_number", "positive_number"]]
    return sizes.to_numpy(), column[["negative_mean", "positive_mean"]].to_numpy()


def _recover_counts(column: pd.Series) -> pd.DataFrame:
    return receptors.compute_counts_from_means(*_get_sizes_and_means(column))


@make_check(
    "The mean of 0s and 1s is the proportion of 1s. What is that times the size of its group?",
    "Round with `np.round`. Subtract the deceased from the group sizes to get the living.",
)
def counts(deceased: Any, living: Any, column: pd.Series) -> str:
    table = _recover_counts(column)
    sizes, means = _get_sizes_and_means(column)
    mistakes = {
        "Those are not whole numbers. Round the product.": sizes * means,
        "Those are the products rounded down. Round to the nearest integer.": np.floor(
            sizes * means
        ),
        "Those are the living. The outcome is 1 for the deceased.": table["Living"],
    }
    require_close("deceased", deceased, table["Deceased"], mistakes, exact=True)
    mistakes = {
        "Those are the group sizes. Subtract the deceased.": sizes,
        "Those are not whole numbers. Subtract the rounded deaths.": sizes * (1 - means),
    }
    require_close("living", living, table["Living"], mistakes, exact=True)
    return f"That is the outcome of all {sizes.sum():,.0f} patients, from four printed numbers."


@make_check(
    "`np.repeat([0, 1], [3, 2])` gives three living patients and two deceased.",
    'Repeat by `counts.loc["Negative"]`, and so on. `stats.f_oneway` returns a `.statistic`.',
)
def f_ratio(f_ratio: Any, column: pd.Series) -> str:
    table = _recover_counts(column)
    anova = receptors.compute_anova(table)
    mistakes = {
        "That is the p-value. Take `.statistic`.": anova["f_p"],
        "That is the whole result. Take `.statistic`.": [anova["f_ratio"], anova["f_p"]],
        "That is F for the four counts as observations. The test needs one 0 or 1 for "
        "each patient.": stats.f_oneway(*table.to_numpy()).statistic,
    }
    require_close("f_ratio", f_ratio, anova["f_ratio"], mistakes)
    return "Next, we compare it with the printed F."


@make_check(
    '`printed.partition(".")[2]` is the text after the point, and its length is the decimals.',
    "Round `value` to that many decimals, and compare it with `float(printed)`.",
)
def agreement(agrees: Callable[[float, str], Any]) -> str:
    require_true(callable(agrees), "`agrees` should be a function of `value` and `printed`.")
    for value, printed in [
        (0.25, "0.25"),
        (0.12341, "0.1234"),
        (0.12348, "0.1235"),
        (0.1236, "0.1234"),
        (0.1232, "0.1234"),
        (2.74, "2.7"),
        (0.000124, "0.000121"),
        (0.504, "0.500"),
        (120.3, "120"),
    ]:
        call = f'`agrees({value}, "{printed}")`'
        try:
            actual = agrees(value, printed)
        except Exception as error:
            raise NotYetError(f"{call} raised {type(error).__name__}: {error}") from None
        require_true(actual is not ..., BLANK_MESSAGE)
        require_true(actual is not None, f"{call} returns None. Is a `return` missing?")
        expected = rounds_to(value, printed)
        decimals = len(printed.partition(".")[2])
        require_true(
            actual == expected,
            f"{call} returns {actual} and should return {expected}: at the printed precision, "
            f"the value is {value:.{decimals}f}.",
        )
    return "It allows for rounding, and for nothing else."


@make_check(
    "`stats.fisher_exact` takes the 2 × 2 table as it is.",
    "It is two-sided unless told otherwise, and its result has a `.pvalue`.",
)
def fisher(fisher_p: Any, column: pd.Series) -> str:
    table = _recover_counts(column)
    tails = receptors.compute_fisher_p_values(table)
    result = stats.fisher_exact(table)
    with_totals = np.column_stack([table.sum(axis=1), table["Deceased"]])
    mistakes = {
        "That is the left tail alone.": tails["fisher_left"],
        "That is the right tail alone.": tails["fisher_right"],
        "That is the odds ratio. Take `.pvalue`.": result.statistic,
        "That is the whole result. Take `.pvalue`.": tuple(result),
        "That is the chi-squared test, an approximation.": stats.chi2_contingency(table).pvalue,
        "That is the test of totals against deaths. Use living and deceased as the columns.": (
            stats.fisher_exact(with_totals).pvalue
        ),
        "That is the printed value. Compute your own from `counts`.": column["fisher_two_sided"],
    }
    require_close("fisher_p", fisher_p, tails["fisher_two_sided"], mistakes)
    return "This is the p-value that the paper's own counts give."


@make_check(
    "Write W for the sum of squares within the groups. The one between them is F × W / (n − 2).",
    'Put that into R², and W cancels. F is `numbers.loc["f_ratio"]`, for all three at once.',
)
def r_squared(implied: Any, numbers: pd.DataFrame) -> str:
    f, n = numbers.loc["f_ratio"], numbers.loc["observations"]
    mistakes = {
        "That is between / within. R² divides by the total, between + within.": f / (n - 2),
        "That is the result with n degrees of freedom. Two means leave n − 2.": f / (f + n),
        "That is the result with n − 1 degrees of freedom. Two means leave n − 2.": f / (f + n - 1),
        "Those are the printed values. Derive your own from F and n.": numbers.loc["r_squared"],
        "That is the proportion that is left unexplained.": (n - 2) / (f + n - 2),
    }
    implied = align_values(implied, numbers.columns)
    require_close("implied_r_squared", implied, f / (f + n - 2), mistakes)
    return "A table's statistics constrain each other, so this check needed no counts at all."
