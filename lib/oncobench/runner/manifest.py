"""``manifest.json``: the provenance of each notebook's results."""

import hashlib
import json
import platform
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from oncobench import installation
from oncobench.data import catalogue
from oncobench.data.catalogue import conversion
from oncobench.runner import parameters

MANIFEST = "manifest.json"
RUN_RECORD = "run.json"


def collect_checksums(values: dict[str, Any]) -> dict[str, str]:
    """Return the SHA-256 of each file of the data sets that the parameters ``values`` name."""
    checksums: dict[str, str] = {}
    for entry in conversion.list_required_entries(parameters.list_datasets(values)):
        checksums |= {file.path: file.checksum for file in entry.files}
        if entry.packaged:
            content = (catalogue.STARTER / entry.packaged).read_bytes()
            checksums[f"starter/{entry.packaged}"] = hashlib.sha256(content).hexdigest()
    return dict(sorted(checksums.items()))


def write_run_record(
    directory: Path,
    values: dict[str, Any],
    commit: str | None,
    seconds: float,
    device_types: Iterable[str] = (),
) -> None:
    """Write a notebook's ``run.json`` in ``directory``. ``values`` includes its seeds."""
    run = {
        "commit": commit,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 1),
        "machine": f"{platform.system()} {platform.machine()}",
        "devices": sorted(set(device_types)),
        "parameters": values,
        "versions": installation.get_versions(),
        "sha256": collect_checksums(values),
    }
    (directory / RUN_RECORD).write_text(json.dumps(run, indent=1) + "\n", encoding="utf-8")


def read_device_types(directory: Path) -> set[str]:
    """Return the device types that fitted the networks of the results in ``directory``."""
    return set(json.loads((directory / RUN_RECORD).read_bytes()).get("devices", []))


def write_manifest(results_directory: Path, output_directory: Path) -> None:
    """Combine the notebooks' ``run.json`` files, which may come from different runs."""
    runs = {
        p.parent.name: json.loads(p.read_bytes())
        for p in sorted(results_directory.glob(f"*/{RUN_RECORD}"))
    }
    text = json.dumps({"format": 1, "profile": results_directory.name, "notebooks": runs}, indent=1)
    (output_directory / MANIFEST).write_text(text + "\n", encoding="utf-8")
