"""The sections of the report of ``compare`` about the cohort itself."""

import pandas as pd

from oncobench.messages import format_enumeration
from oncobench.own import overview, sections, wording
from oncobench.own.report_tables import make_file_stems, show_table
from oncobench.own.result import ComparisonResult
from oncobench.report import Output
from oncobench.report.labels import truncate_name
from oncobench.report.samples import plot_components

_MAX_PLOTTED_BATCH_COLUMNS = 3


def show_inputs(out: Output, comparison: ComparisonResult) -> None:
    """Show what was read and excluded, each column's role, and the samples of each outcome.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    """
    cohort = comparison.cohort
    out.bullets(wording.read_and_dropped(comparison))
    sections.show_roles(out, comparison)
    counts = cohort.groups.groupby(cohort.strata.rename("class")).agg(
        samples="size", patients="nunique"
    )
    counts["share"] = counts["samples"] / len(cohort.y)
    caption = "The samples by outcome. Duplicate samples count as one patient."
    titles = {"class": "Outcome", "share": "Fraction"}
    show_table(out, "class_counts", counts, caption, titles, digits=2)


def show_overview(out: Output, comparison: ComparisonResult) -> None:
    """Show each matrix's principal components by outcome and by batch, and its outlying samples.

    Parameters
    ----------
    out : Output
        The report.
    comparison : ComparisonResult
    """
    overviews = list(overview.iter_matrix_overviews(comparison))
    if not overviews:
        return
    batches = overview.get_batch_levels(comparison)
    text = (
        "The first two principal components (PC1 and PC2) show the largest differences between "
        "the samples. Neither the outcome nor any outlier is used to compute them."
    )
    if batches:
        text += " A batch that explains much of a component is a large source of variation."
    else:
        text += " Clusters that do not follow the outcome may be batches: see --batch."
    out.heading("Principal components and outliers", text)

    strata = comparison.cohort.strata
    variables = {"outcome": strata} | {f"'{name}'": levels for name, levels in batches.items()}
    stems = make_file_stems(item.name for item in overviews)
    rows = []
    for item, stem in zip(overviews, stems, strict=True):
        fractions = {
            name: item.compute_explained_fractions(levels) for name, levels in variables.items()
        }
        rows += [(item.name, name.strip("'"), *values) for name, values in fractions.items()]
        file_name = "pca" if item is overviews[0] else f"pca_{stem}"
        _show_components(out, file_name, item, variables, fractions)
    explained = pd.DataFrame(rows, columns=["matrix", "variable", "pc1", "pc2"])
    if len(batches) > _MAX_PLOTTED_BATCH_COLUMNS:
        caption = "The fraction of each component's variance that each variable explains."
        show_table(out, "pca_explained", explained, caption, {"pc1": "PC1", "pc2": "PC2"}, digits=2)
    else:
        out.save_table("pca_explained", explained)
    frames = {item.name: item.samples.assign(label=strata) for item in overviews}
    samples = pd.concat(frames, names=["matrix", "sample"]).reset_index()
    out.save_table("pca", samples)
    _show_outliers(out, samples)


def _show_components(
    out: Output,
    file_name: str,
    item: overview.MatrixOverview,
    variables: dict[str, pd.Series],
    fractions: dict[str, pd.Series],
) -> None:
    outcome, *batch_names = variables
    batch_names.sort(key=lambda name: -fractions[name].sum())
    names = [outcome, *batch_names[:_MAX_PLOTTED_BATCH_COLUMNS]]
    panels, summaries = {}, []
    for name in names:
        summary = "explains {:.0%} of PC1 and {:.0%} of PC2".format(*fractions[name])
        summaries.append(f"{name} {summary}")
        levels = variables[name]
        if name != outcome:  # ``Output.figure`` abbreviates only the names of classes.
            short_names = {level: truncate_name(str(level), 16) for level in levels.dropna()}
            if len(set(short_names.values())) == len(short_names):
                levels = levels.map(short_names)
        title = f"{truncate_name(item.name, 24)}, by {truncate_name(name, 24)}"
        panels[f"{title}\n({summary})"] = levels
    caption = (
        f"{item.name}: {len(item.samples):,} samples, on its {item.feature_count:,} most variable "
        f"features, standardised. The {'; '.join(summaries)} (adjusted R²)."
    )
    figure = plot_components(item.samples, item.variance_ratios.tolist(), panels)
    out.figure(file_name, figure, caption)


def _show_outliers(out: Output, samples: pd.DataFrame) -> None:
    outliers = samples[samples["is_outlier"]].sort_values("distance", ascending=False)
    rule = (
        f"An outlier is at least {overview.MIN_OUTLIER_RATIO:g} times as far from its matrix's "
        f"median profile as the typical sample, and {overview.MIN_OUTLIER_Z_SCORE} robust standard "
        "deviations above it."
    )
    if outliers.empty:
        out.say(f"No sample is an outlier. {rule}")
        return
    names = outliers["sample"].unique()
    subject = "One sample is an outlier"
    if len(names) > 1:
        subject = f"{len(names):,} samples are outliers"
    out.say(
        f"{subject}: {format_enumeration(names, 6)}. {rule} Outliers stayed in the analysis. "
        "Check for a failed assay or another tissue, though a rare subtype can also stand out."
    )
    show_table(
        out,
        "outliers",
        outliers[["sample", "matrix", "label", "distance"]],
        "The outlying samples.",
        {"label": "Outcome", "distance": "Relative distance"},
        digits=1,
        rows=12,
    )
