"""Notebook 04's test of size: the same matrices with fewer features, patients or classes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import pandas as pd
import plotnine as gg

from oncobench.data import Cohort
from oncobench.evaluation.folds import Fold, subsample_training_folds
from oncobench.evaluation.grid import Grid
from oncobench.evaluation.results import LEAK_FREE, Results
from oncobench.papers.abbasi.benchmark import Benchmark, CohortTransform
from oncobench.papers.abbasi.feature_filter import DiverseFeatures
from oncobench.papers.abbasi.fit_scores import (
    average_fits,
    decide_contrast,
    exclude_label_selected,
    keep_shared_fits,
    list_cohorts,
    score_winners,
)
from oncobench.papers.abbasi.model_variants import describe_forms, make_variant, parse_variant_name
from oncobench.report import Ledger, Output, figures
from oncobench.report.theme import GREY, PALETTE, create_plotnine_theme
from oncobench.stats.comparisons import compute_contrasts

FEWER_PATIENTS = "fewer patients"
TWO_CLASSES = "two classes"
_HIGH_DIMENSIONAL_FEATURE_COUNT = 20_000


def make_subsampler(fraction: float, seed: int) -> CohortTransform:
    """Return a transform that keeps ``fraction`` of each class's training patients."""

    def subsample_patients(cohort: Cohort, folds: list[Fold]) -> tuple[Cohort, list[Fold]]:
        split = subsample_training_folds({cohort.name: folds}, [cohort], fraction, seed)
        return cohort, split[cohort.name]

    return subsample_patients


def merge_classes(cohort: Cohort, folds: list[Fold]) -> tuple[Cohort, list[Fold]]:
    """Merge the classes into two groups of similar size. The patients and folds are unchanged."""
    group_sizes = {"first": 0, "second": 0}
    groups = {}
    class_sizes = cohort.y.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    for label, size in class_sizes.items():
        groups[label] = min(group_sizes, key=group_sizes.__getitem__)
        group_sizes[groups[label]] += size
    return replace(cohort, y=cohort.y.map(groups)), folds


def label_grid(
    benchmark: Benchmark, grid: Grid, model_names: list[str], cohorts: list[str], label: str
) -> Grid:
    """Return ``grid`` with only ``model_names`` and ``cohorts``, and ``label`` in each name."""
    models = [model for model in grid.get_models() if model.name in model_names]
    return benchmark.replace_models(grid, [make_variant(model, label) for model in models], cohorts)


def evaluate_widths(
    benchmark: Benchmark, make_grid: Callable[[str], Grid], widths: Sequence[int | None]
) -> Results:
    """Evaluate the 80/20 split with a feature filter of each of ``widths``, or load the saved ones.

    ``make_grid`` returns the grid for a label, as ``label_grid`` does.
    """
    filters = {f"{width or 'all'} features": [DiverseFeatures(width)] for width in widths}
    if benchmark.saved:
        labels = (parse_variant_name(run.model)[1] for run in benchmark.saved)
        filters = {label: [] for label in labels if label.endswith(" features")}
    return Results(
        run
        for label, steps in filters.items()
        for run in benchmark.evaluate(replace(make_grid(label), steps=steps))
    )


def _select_width_fits(size_fits: pd.DataFrame) -> pd.DataFrame:
    """Select the fits of each width, with the feature count that the filter returned."""
    fits = size_fits[size_fits["variant"].str.endswith(" features")]
    # Boosting models drop duplicate columns afterwards, so their counts are lower.
    return fits.assign(features=fits.groupby(["cohort", "variant"])["features"].transform("max"))


def _adjust_for_chance(fits: pd.DataFrame, chance: pd.Series | float) -> pd.DataFrame:
    """Rescale the test scores so that chance is 0, which makes class counts comparable."""
    return fits.assign(test=(fits["test"] - chance) / (1 - chance))


def pair_sizes(fits: pd.DataFrame, size_fits: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For features, samples and classes, return matched fits with a ``size`` of small or large.

    ``fits`` are the main grid's, and ``size_fits`` those with a changed size.
    """
    widths = _select_width_fits(size_fits)
    feature_counts = widths.groupby("cohort")["features"]
    is_narrowest = widths["features"] == feature_counts.transform("min")
    is_widest = widths["features"] == feature_counts.transform("max")
    # Saved scores have no labels, so the class count is read from the chance level, its inverse.
    runs = fits.dropna(subset="test").drop_duplicates("cohort")["run"]
    chance = fits["cohort"].map({run.cohort.name: run.test.chance for run in runs})
    merged = size_fits[size_fits["variant"] == TWO_CLASSES]
    sizes = {
        "features": (widths[is_narrowest & ~is_widest], widths[is_widest]),
        "samples": (size_fits[size_fits["variant"] == FEWER_PATIENTS], fits),
        "classes": (
            _adjust_for_chance(merged, 0.5),
            _adjust_for_chance(fits, chance)[chance < 0.5],
        ),
    }
    pairs = {}
    for term, (small, large) in sizes.items():
        both = pd.concat(
            [small.assign(size="small"), large.assign(size="large")], ignore_index=True
        )
        both = exclude_label_selected(both).dropna(subset="test")
        both = both[both.groupby(["cohort", "fold", "model"])["size"].transform("nunique") == 2]
        pairs[term] = both[both.groupby(["cohort", "fold"])["family"].transform("nunique") == 2]
    return pairs


def compute_leads(
    pair: pd.DataFrame, score: Callable[[pd.DataFrame, str], pd.DataFrame] = average_fits
) -> pd.DataFrame:
    """Return the networks' ``score`` minus the classical one, in the columns small and large."""
    return pd.DataFrame(
        {
            size: compute_contrasts(score(pair[pair["size"] == size], "family"), ["dl"], ["ml"])
            for size in ("small", "large")
        }
    )


def show_size_effects(out: Output, pairs: Mapping[str, pd.DataFrame]) -> None:
    """Show, for each cancer, the change in the networks' lead from the small to the large size."""
    tables = [
        compute_leads(pair).xs(LEAK_FREE).reset_index().assign(term=f"More {term}")
        for term, pair in pairs.items()
        if len(pair)
    ]
    if not tables:
        out.say("No matrix of wide_cohorts has both families of credited_models at two sizes.")
        return
    table = pd.concat(tables, ignore_index=True).sort_values("cancer", kind="stable")
    table["change"] = table["large"] - table["small"]
    runs = [run for pair in pairs.values() for run in pair["run"]]
    data = list_cohorts(runs)
    out.save_table("size_effects", table.round(5), data=data)
    figure = figures.intervals(
        table.assign(change_low=table["change"], change_high=table["change"]),
        "change",
        "cancer",
        panel="term",
        chance=0,
        chance_label="no change",
        xlabel="Change in the networks' lead, in balanced accuracy",
    )
    figure.set_figwidth(8)
    caption = "The networks' lead at the larger size minus their lead at the smaller size."
    caption += " For classes, balanced accuracy is rescaled so that chance is 0."
    forms = describe_forms(run.model for run in runs)
    out.figure("size_trends", figure, f"{caption} {forms}", data=data)


def show_widths(out: Output, size_fits: pd.DataFrame) -> None:
    """Show the networks' lead on each matrix against its feature count."""
    fits = exclude_label_selected(_select_width_fits(size_fits)).dropna(subset="test")
    fits = keep_shared_fits(fits, "variant", ["model"], within="cohort")
    means = fits.groupby(["cancer", "cohort", "features", "family"])["test"].mean().unstack()
    means = means.reindex(columns=["dl", "ml"]).dropna()
    table = (means["dl"] - means["ml"]).rename("lead").reset_index()
    if not table["cohort"].duplicated().any():
        return
    data = list_cohorts(fits["run"])
    out.save_table("widths", table.round(5), data=data)
    plot = (
        gg.ggplot(table, gg.aes("features", "lead", group="cohort"))
        + gg.geom_hline(yintercept=0, linetype="dashed", colour=GREY)
        + gg.geom_line(colour=PALETTE[0], alpha=0.5)
        + gg.geom_point(colour=PALETTE[0], alpha=0.5)
        + gg.scale_x_log10(labels=lambda values: [f"{value:,.0f}" for value in values])
        + gg.labs(x="Features (log scale)", y="Networks − classical,\nin balanced accuracy")
        + create_plotnine_theme(7, 3.5)
        + gg.theme(axis_text=gg.element_text(size=9))
    )
    out.figure("widths", plot, "The networks' lead, with a line for each matrix.", data=data)


def decide_claims(ledger: Ledger, pairs: Mapping[str, pd.DataFrame]) -> None:
    """Record the verdicts on the change in the networks' lead with each kind of size."""
    for term, pair in pairs.items():
        note = ""
        if term == "features":
            widest = pair.groupby("cohort")["features"].transform("max")
            pair = pair[widest > _HIGH_DIMENSIONAL_FEATURE_COUNT]
            low, high = pair["features"].min(), pair["features"].max()
            note = f"Tested from {low:,.0f} to {high:,.0f} features."
        if pair.empty:
            continue
        decide_contrast(
            ledger,
            f"dl_{term}",
            {"": compute_leads(pair)},
            ["large"],
            ["small"],
            variants={"the best of each family": compute_leads(pair, score_winners)},
            data=list_cohorts(pair["run"]),
            note=note,
            other_analysis=True,
        )
