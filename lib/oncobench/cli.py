"""The ``oncobench`` command. Each subcommand imports its modules lazily, so ``--help`` is fast."""

import errno
import gc
import os
import re
import signal
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from oncobench import speed_up_imports
from oncobench.errors import NotebookError, UserError
from oncobench.settings import get_settings, override_settings

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
_READING = "Reading the files"
_FITTING = "Models and folds"
_EXECUTION = "Running"
_MANUSCRIPT = "For a manuscript"
_SIGNATURE = "For a signature"


def _make_option(metavar: str, text: str, panel: str | None = None, **settings: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, **settings)


Jobs = Annotated[
    int | None,
    _make_option(
        "N", "The number of worker processes; by default one per core.", _EXECUTION, min=1
    ),
]
Scheduler = Annotated[
    str | None,
    _make_option("ADDRESS", "Run the fits on the Dask cluster at this address.", _EXECUTION),
]
TimeLimit = Annotated[
    float | None,
    _make_option(
        "SECONDS", "The time limit for one fit; by default 4 hours.", _EXECUTION, min=0.001
    ),
]
MemoryLimit = Annotated[
    float | None,
    _make_option(
        "GIB",
        "The memory limit for one fit; by default 80% of the memory, divided among the workers.",
        _EXECUTION,
        min=0.001,
    ),
]
Matrices = Annotated[
    list[Path],
    typer.Argument(
        metavar="MATRIX...",
        help=(
            "The measurements: matrix files, per-sample files, or a directory of per-sample files."
        ),
    ),
]
IdColumn = Annotated[str | None, _make_option("COLUMN", "The column of sample ids.", _READING)]
Sheets = Annotated[
    list[str] | None, _make_option("NAME", "The sheet to read from an Excel workbook.", _READING)
]
FeatureColumn = Annotated[
    str | None, _make_option("COLUMN", "The column of feature names.", _READING)
]
SamplesIn = Annotated[
    Literal["rows", "columns"] | None,
    _make_option(
        "rows|columns",
        "Whether samples are rows or columns; by default inferred from the ids.",
        _READING,
    ),
]
Out = Annotated[Path, _make_option("DIR", "The directory for the results.")]
LabelTables = Annotated[
    list[Path] | None, _make_option("FILE", "A table of sample ids and labels; repeatable.")
]
Target = Annotated[
    str | None, _make_option("COLUMN", "The column to predict, in the label table or in a matrix.")
]
Group = Annotated[
    str | None,
    _make_option("COLUMN|none", "The column of patient ids. A patient's samples stay in one fold."),
]
Batch = Annotated[
    str | None,
    _make_option(
        "COLUMN", "The column of batches, which is checked for confounding with the outcome."
    ),
]
ExcludedLabels = Annotated[
    list[str] | None, _make_option("LIST", "Labels whose samples are left out.", _READING)
]
Keep = Annotated[
    list[str] | None,
    _make_option("COLUMNS", "Columns or labels to use although they would be left out.", _READING),
]
Filters = Annotated[
    list[str] | None,
    _make_option(
        "COLUMN=VALUE",
        "Use only the rows with this value, such as PARAMCD=OS; repeatable.",
        _READING,
    ),
]
Time = Annotated[
    list[str] | None,
    _make_option("COLUMN", "For survival: the time to the event or to the last follow-up."),
]
Event = Annotated[
    str | None,
    _make_option(
        "COLUMN",
        "For survival: the event indicator. COLUMN=VALUE names the value that is the event.",
    ),
]
ModelDirectory = Annotated[
    Path, typer.Argument(metavar="DIR", help="The results directory of compare.")
]
Specificity = Annotated[
    float,
    _make_option(
        "SHARE", "The specificity, from 0 to 1, at which sensitivity is reported.", _MANUSCRIPT
    ),
]
Prevalence = Annotated[
    float | None,
    _make_option(
        "SHARE",
        "A prevalence, from 0 to 1, at which predictive values are also reported.",
        _MANUSCRIPT,
    ),
]
NoReport = Annotated[
    bool, typer.Option("--no-report", help="Skip the report.", rich_help_panel=_EXECUTION)
]
Standardise = Annotated[
    bool,
    typer.Option(
        "--standardise",
        help="Rescale each feature within the new cohort, for data from another platform.",
    ),
]
Force = Annotated[
    bool,
    typer.Option(
        "--force", help="Proceed although samples differ from the training data or lack features."
    ),
]


# A file name or a filter's value may contain a comma.
_UNSPLIT_OPTIONS = ("matrices", "labels", "shared_with", "filter")
# These names never contain a space, so a space separates them too.
_SPACE_SEPARATED_OPTIONS = ("models", "resamplers")


@app.callback()
def oncobench() -> None:
    """Reproducible, leak-free machine learning on cancer omics."""


@app.command()
def reproduce(
    profile: Annotated[
        str,
        _make_option(
            "NAME|FOLDER", "starter, open, xena, paper, or a directory of your own parameter files."
        ),
    ] = "starter",
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NOTEBOOK", help="Run only this notebook, by name or number; repeatable."
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="A directory to search for data files before downloading.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the results to OUT/PROFILE. [default: outputs]")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Print the download size and the estimated time, and run nothing."
        ),
    ] = False,
) -> None:
    """Run a profile's notebooks, and set the papers' claims beside the results."""
    from oncobench.runner.reproduce import reproduce

    with override_settings(scheduler=scheduler, time_limit=time_limit, memory_limit=memory_limit):
        reproduce(profile, only, data, out, jobs, dry_run)


@app.command()
def site(
    results: Annotated[
        Path, typer.Argument(metavar="DIR", help="A profile's results, such as outputs/open.")
    ],
    out: Annotated[Path, _make_option("DIR", "The directory to write the site to.")],
) -> None:
    """Build a profile's results and the manual as one site, for GitHub Pages or any server."""
    from oncobench.site.building import write_site

    write_site(results, out)
    typer.echo(f"Open {out / 'index.html'}")


def _get_keywords(context: typer.Context) -> dict[str, Any]:
    """Return the options that are set, as keywords of the Python function of the same name.

    ``--ignore A,B --ignore C`` becomes ``ignore=["A", "B", "C"]``.
    """
    keywords = {}
    for name, value in context.params.items():
        if value in (None, (), []):
            continue
        if isinstance(value, list | tuple) and name not in _UNSPLIT_OPTIONS:
            separator = r"[,\s]" if name in _SPACE_SEPARATED_OPTIONS else ","
            items = (item.strip() for text in value for item in re.split(separator, text))
            value = [item for item in items if item]
        keywords[name] = value
    return keywords


def _configure_matplotlib() -> None:
    """Draw without a display, and keep the font cache in Oncobench's cache. Call before import."""
    from oncobench.paths import get_cache_directory

    os.environ["MPLBACKEND"] = "agg"
    os.environ["MPLCONFIGDIR"] = str(get_cache_directory("matplotlib"))


@app.command()
def compare(
    context: typer.Context,
    matrices: Matrices,
    out: Annotated[Path | None, _make_option("DIR", "The directory for the results.")] = None,
    labels: LabelTables = None,
    target: Target = None,
    time: Time = None,
    event: Event = None,
    group: Group = None,
    batch: Batch = None,
    task: Annotated[
        str | None,
        _make_option(
            "classes|continuous", "Whether the target holds classes or a continuous number."
        ),
    ] = None,
    covariates: Annotated[
        list[str] | None,
        _make_option(
            "COLUMNS",
            "Clinical variables. Tests whether the omics features improve on them.",
            _MANUSCRIPT,
        ),
    ] = None,
    site: Annotated[
        str | None,
        _make_option(
            "COLUMN", "The column of sites, for leave-one-site-out cross-validation.", _MANUSCRIPT
        ),
    ] = None,
    positive: Annotated[
        str | None,
        _make_option("CLASS", "The positive class, for sensitivity and the curves.", _MANUSCRIPT),
    ] = None,
    metric: Annotated[
        str | None,
        _make_option(
            "NAME",
            "The metric that selects the best model and its decision threshold.",
            _MANUSCRIPT,
        ),
    ] = None,
    specificity: Specificity = 0.9,
    prevalence: Prevalence = None,
    panel: Annotated[
        int | None,
        _make_option("N", "Use a panel of N features, selected within each fold.", _MANUSCRIPT),
    ] = None,
    shared_with: Annotated[
        list[Path] | None,
        _make_option("FILE", "Use only the features that this matrix has.", _MANUSCRIPT),
    ] = None,
    values: Annotated[
        list[str] | None,
        _make_option(
            "KIND",
            "The kind of values: auto, counts, intensities or as-is. Give one, or one for each "
            "matrix.",
            _READING,
        ),
    ] = None,
    exclude_labels: ExcludedLabels = None,
    ignore: Annotated[
        list[str] | None, _make_option("COLUMNS", "Columns to leave out of the features.", _READING)
    ] = None,
    keep: Keep = None,
    filter: Filters = None,
    id_column: IdColumn = None,
    samples_in: SamplesIn = None,
    sheet: Sheets = None,
    feature_column: FeatureColumn = None,
    models: Annotated[
        list[str] | None,
        _make_option(
            "LIST",
            "The models to compare, such as lr,svm,rf, or the groups ml, dl, weka and all.",
            _FITTING,
        ),
    ] = None,
    resamplers: Annotated[
        list[str] | None,
        _make_option("LIST", "The resamplers for class imbalance, such as none,smote.", _FITTING),
    ] = None,
    folds: Annotated[int, _make_option("N", "Folds of cross-validation.", _FITTING, min=2)] = 5,
    repeats: Annotated[
        int | None,
        _make_option(
            "N",
            "Repeats of cross-validation; by default 5 for up to 150 patients, else 1.",
            _FITTING,
            min=1,
        ),
    ] = None,
    seed: Annotated[
        int, _make_option("N", "The random seed of the folds and the models.", _FITTING, min=0)
    ] = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    time_limit: TimeLimit = None,
    memory_limit: MemoryLimit = None,
    no_report: NoReport = False,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run",
            help="Show how the files are read, and fit nothing.",
            rich_help_panel=_READING,
        ),
    ] = False,
) -> None:
    """Compare models on your own cohort, write a report, and save the best."""
    keywords = _get_keywords(context)
    if dry_run:
        from oncobench.own import comparison

        typer.echo(comparison.compare(**keywords))
        return
    if out is None:
        raise UserError("Give --out a directory for the results, or --dry-run.")
    from oncobench.evaluation.engine.workers import start_workers

    if not (scheduler or get_settings().scheduler):
        start_workers(jobs)
    _configure_matplotlib()
    from oncobench.own import comparison, wording
    from oncobench.own.config import ComparisonConfig

    typer.echo(f"Reading {', '.join(path.name for path in matrices[:8])}", err=True)
    inputs = keywords.pop("matrices"), keywords.pop("labels", None)
    result = comparison.run_comparison(*inputs, ComparisonConfig(**keywords), minimal=no_report)
    typer.echo("\n".join(wording.read_and_dropped(result)), err=True)
    typer.echo(f"\n{result}\n")
    if result.model.holds_training_rows:
        typer.echo(wording.sharing(result))
    typer.echo(f"The results are in {out}" if no_report else f"Open {out / 'report.html'}")


@app.command()
def validate(
    context: typer.Context,
    model: Annotated[
        Path,
        typer.Argument(
            metavar="DIR|SIGNATURE",
            help=(
                "The results directory of compare; or a signature: a file of genes and weights, a "
                "gene list or a GMT file."
            ),
        ),
    ],
    matrices: Matrices,
    out: Out,
    labels: LabelTables = None,
    target: Target = None,
    time: Time = None,
    event: Event = None,
    covariates: Annotated[
        list[str] | None,
        _make_option("COLUMNS", "Clinical variables. Tests whether the score improves on them."),
    ] = None,
    task: Annotated[
        str | None,
        _make_option(
            "classes|continuous",
            "Whether the target holds classes or a continuous number.",
            _SIGNATURE,
        ),
    ] = None,
    positive: Annotated[
        str | None, _make_option("CLASS", "The class that a high score predicts.", _SIGNATURE)
    ] = None,
    values: Annotated[
        list[str] | None,
        _make_option("KIND", "The kind of values: auto, counts, intensities or as-is.", _SIGNATURE),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        _make_option("COLUMNS", "Columns to leave out of the features.", _SIGNATURE),
    ] = None,
    standardise: Standardise = False,
    group: Group = None,
    batch: Batch = None,
    specificity: Specificity = 0.9,
    prevalence: Prevalence = None,
    exclude_labels: ExcludedLabels = None,
    keep: Keep = None,
    filter: Filters = None,
    id_column: IdColumn = None,
    samples_in: SamplesIn = None,
    sheet: Sheets = None,
    feature_column: FeatureColumn = None,
    force: Force = False,
    no_report: NoReport = False,
) -> None:
    """Test a saved model or a published signature on a labelled cohort, and write a report."""
    _configure_matplotlib()
    from oncobench.own import validation

    result = validation.validate(**_get_keywords(context))
    typer.echo("\n".join(result.notes), err=True)
    typer.echo(f"\n{result}\n")
    typer.echo(f"The results are in {out}" if no_report else f"Open {out / 'report.html'}")


@app.command()
def predict(
    context: typer.Context,
    model: ModelDirectory,
    matrices: Matrices,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file for the predictions.")],
    id_column: IdColumn = None,
    samples_in: SamplesIn = None,
    sheet: Sheets = None,
    feature_column: FeatureColumn = None,
    filter: Filters = None,
    times: Annotated[
        list[str] | None,
        _make_option("LIST", "The times at which to predict the probability of survival."),
    ] = None,
    explain: Annotated[
        bool,
        typer.Option(
            "--explain", help="List the features that contribute most to each prediction."
        ),
    ] = False,
    standardise: Standardise = False,
    force: Force = False,
) -> None:
    """Predict new samples with the model that compare saved."""
    from oncobench.own import results_directory, trained

    results_directory.check_predictions_file(out)
    keywords = _get_keywords(context)
    del keywords["model"], keywords["out"]
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always", UserWarning)
        trained_model = trained.load_model(model)
        table = trained_model.predict(**keywords)
    results_directory.write_predictions(table, out)
    for warning in caught_warnings:
        typer.echo(f"Warning: {warning.message}", err=True)
    typer.echo("\n".join(table.attrs["notes"]))
    typer.echo(trained_model.describe_predictions(table))
    typer.echo(f"The predictions are in {out}")


@app.command()
def cache(
    clear: Annotated[
        Literal["fits", "data", "all"] | None,
        typer.Option(help="Delete the cached fits, the downloaded and converted data, or both."),
    ] = None,
) -> None:
    """Show where the cache is and how large, or clear it."""
    from oncobench.runner import cache_usage

    if clear:
        cache_usage.clear_cache(clear)
    typer.echo(cache_usage.describe_cache())


def main() -> None:
    # SIGTERM from a job scheduler then unwinds the stack, which removes the temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    speed_up_imports()
    try:
        app()
    except (UserError, NotebookError) as error:
        sys.exit(str(error))
    except OSError as error:
        is_explained = error.errno == errno.ENOSPC and not error.filename
        sys.exit(error.strerror if is_explained else str(error))
    finally:
        gc.freeze()  # Skips the garbage collection of every loaded module at exit.
