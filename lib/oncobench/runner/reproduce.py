"""``oncobench reproduce``: run a profile's notebooks, and collect their claims."""

import contextlib
import sys
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from oncobench import installation
from oncobench.data import prepare
from oncobench.errors import NotebookError, UserError
from oncobench.evaluation.engine.dispatch import probe_device_types
from oncobench.evaluation.engine.worker_pool import WorkerPool
from oncobench.evaluation.engine.workers import resolve_job_count
from oncobench.messages import make_unknown_name_error
from oncobench.paths import get_output_directory
from oncobench.report.directories import remove_recorded_file, replace_directory
from oncobench.run_context import RunContext
from oncobench.runner import parameters
from oncobench.runner.manifest import MANIFEST, write_manifest, write_run_record
from oncobench.runner.notebooks import create_notebook_executor, execute_notebook
from oncobench.runner.plan import RENDERING_SECONDS, describe_plan, estimate_cpu_seconds
from oncobench.runner.progress import ProgressDisplay
from oncobench.runner.staleness import compute_input_digest, is_up_to_date, mark_up_to_date
from oncobench.settings import get_settings, override_settings
from oncobench.temporary import create_temporary_directory

_INDEX_FILES = ["claims.csv", "index.html", MANIFEST]


def reproduce(
    profile: str = "starter",
    only: list[str] | None = None,
    data: Path | None = None,
    out: Path | None = None,
    jobs: int | None = None,
    dry_run: bool = False,
) -> None:
    """Run a profile's notebooks into ``<out>/<profile>/``.

    A notebook that fails keeps its earlier results. The parameters are the command's options.
    """
    plan = parameters.read_profile(profile)
    if only:
        names = [_find_notebook(query, list(plan)) for query in only]
        plan = {name: plan[name] for name in names}
    if data is not None and not data.is_dir():
        raise UserError(f"The data directory {data} does not exist. Check DATA= or --data.")
    jobs = resolve_job_count(jobs)
    with override_settings(data=data, jobs=jobs):
        if dry_run:
            print(describe_plan(plan, jobs))
            return
        profile_name = parameters.resolve_profile_directory(profile).name
        results_directory = (out or get_output_directory()).absolute() / profile_name
        _run_profile(plan, results_directory, jobs, force=bool(only))


def _run_profile(
    plan: dict[str, dict[str, Any]], results_directory: Path, jobs: int, force: bool
) -> None:
    """Run the notebooks of ``plan``, and write the site and the manifest."""
    prepare(sorted({name for values in plan.values() for name in parameters.list_datasets(values)}))
    digests = {name: compute_input_digest(name, values) for name, values in plan.items()}
    if not force:
        plan = _exclude_up_to_date(plan, digests, results_directory)
    costs = _estimate_costs(plan)
    # Plotting uses one core, so two notebooks run concurrently, on the same workers.
    concurrency = min(jobs, 2)
    with (
        replace_directory(results_directory, _INDEX_FILES) as staging_directory,
        create_temporary_directory() as scratch,
        contextlib.closing(WorkerPool(jobs)) as pool,
        ProgressDisplay(costs, concurrency, jobs, sys.stdout, lambda: pool.fit_count) as progress,
    ):
        # Strict, because a failed fit in a shipped profile is a bug.
        context = RunContext(strict=True, worker_pool=pool.address, lock_directory=scratch)
        commit = installation.get_commit()
        with create_notebook_executor(concurrency) as executor:
            futures = {
                name: executor.submit(
                    _run_notebook,
                    results_directory / name,
                    plan[name],
                    digests[name],
                    context,
                    commit,
                    progress,
                )
                for name in costs
            }
            from oncobench.site.building import write_pages  # Imported while they run.

            failures = list(filter(None, (futures[name].result() for name in plan)))
        claims = write_pages(results_directory, staging_directory)
        # The site's version of a notebook's page replaces any that the notebook's run recorded.
        for page in staging_directory.glob("*/*.html"):
            remove_recorded_file(results_directory / page.parent.name, page.name)
        write_manifest(results_directory, staging_directory)
    if failures:
        raise NotebookError("\n\n".join(failures))
    claims = claims[claims["part_of"] == ""]  # A printed table counts once.
    counts = ", ".join(f"{n} {verdict}" for verdict, n in claims["verdict"].value_counts().items())
    summary = f"{len(claims)} claims"
    if counts:
        summary += f": {counts}"
    print(f"{summary}.\nOpen {results_directory / 'index.html'}")


def _exclude_up_to_date(
    plan: dict[str, dict[str, Any]], digests: dict[str, str], results_directory: Path
) -> dict[str, dict[str, Any]]:
    """Return the part of ``plan`` whose results are missing or stale, and print the rest."""
    get_device_types = cache(partial(probe_device_types, get_settings().scheduler))
    stale_plan = {}
    for name, values in plan.items():
        if is_up_to_date(results_directory / name, digests[name], get_device_types):
            print(f"{name}: kept, since none of its inputs has changed", flush=True)
        else:
            stale_plan[name] = values
    return stale_plan


def _estimate_costs(plan: dict[str, dict[str, Any]]) -> dict[str, float]:
    """Return each notebook's estimated CPU seconds, in descending order.

    In that order no long notebook runs alone at the end, and a notebook that reuses the fits of
    another starts after it.
    """
    seconds = estimate_cpu_seconds(plan).drop("reading").fillna(RENDERING_SECONDS)
    return seconds.sort_values(ascending=False, kind="stable").to_dict()


def _run_notebook(
    directory: Path,
    values: dict[str, Any],
    input_digest: str,
    context: RunContext,
    commit: str | None,
    progress: ProgressDisplay,
) -> str:
    """Run the notebook that ``directory`` is named after. Return its error message, or ``""``."""
    name = directory.name
    progress.start_notebook(name)
    start_time = time.monotonic()
    try:
        with create_temporary_directory() as scratch:
            unfinished_marker = scratch / "unfinished"
            device_log = scratch / "devices"
            device_log.touch()
            context = replace(context, unfinished_marker=unfinished_marker, device_log=device_log)
            with replace_directory(directory, [f"{name}.ipynb"]) as staging_directory:
                target = staging_directory / f"{name}.ipynb"
                execute_notebook(
                    name, values, target, context=context, write_stderr=progress.print_warning
                )
                device_types = device_log.read_text(encoding="utf-8").split()
                write_run_record(
                    staging_directory, values, commit, time.monotonic() - start_time, device_types
                )
            if not unfinished_marker.exists():
                mark_up_to_date(directory, input_digest)
    except (NotebookError, UserError) as error:
        progress.finish_notebook(name, succeeded=False)
        return f"{name}: {error}"
    progress.finish_notebook(name, succeeded=True)
    return ""


def _find_notebook(query: str, names: list[str]) -> str:
    """Return the one of ``names`` that ``query`` gives by name, file name or number."""
    stem = Path(query).stem
    for name in names:
        if stem in (name, name.partition("_")[0]):
            return name
    raise make_unknown_name_error("notebook", query, names)
