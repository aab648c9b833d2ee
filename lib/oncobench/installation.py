"""The commit, code digest and library versions of this installation."""

import hashlib
import platform
import re
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path

from oncobench.paths import PROJECT


def get_commit() -> str | None:
    """Return the checkout's commit, marked if the code is modified; None outside a checkout."""

    def run_git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=PROJECT, text=True).strip()

    if not (PROJECT / ".git").exists():
        return None
    try:
        changes = run_git("status", "--porcelain", "lib", "notebooks", "params", "scripts")
        revision = run_git("rev-parse", "HEAD")
        return f"{revision} with changes" if changes else revision
    except OSError, subprocess.CalledProcessError:
        return None


@cache
def get_versions() -> dict[str, str]:
    """Return the versions of Python, Oncobench and the libraries that it requires."""
    required = [line for line in metadata.requires("oncobench") or [] if "extra ==" not in line]
    names = {"oncobench", *(re.split(r"[^\w-]", line)[0] for line in required)}
    installed = {d.name.lower().replace("_", "-"): d.version for d in metadata.distributions()}
    libraries = {name: installed[name] for name in sorted(names & installed.keys())}
    return {"python": platform.python_version()} | libraries


@cache
def compute_code_digest(*patterns: str) -> str:
    """Return a digest of the library's modules, or of those that match the glob ``patterns``."""
    root = Path(__file__).parent
    paths = {path for pattern in patterns or ["**/*.py"] for path in root.glob(pattern)}
    modules = [path for path in sorted(paths) if root / "project" not in path.parents]
    return hashlib.sha256(b"".join(path.read_bytes() for path in modules)).hexdigest()


def get_identity() -> dict[str, str]:
    """Return the versions and code digest that two machines must share to share fits."""
    return get_versions() | {"Oncobench's code": compute_code_digest()}
