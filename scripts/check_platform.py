"""Exit with a message on a platform for which the pinned libraries have no builds.

It runs before anything is installed, on whichever Python 3 the user has.
"""

import platform
import sys

REQUIRED_PYTHON = 3, 14  # CatBoost and h5py have no builds for a later one.


def check_platform(
    python: "tuple[int, int]", system: str, machine: str, macos: str, extra: str
) -> str:
    """Return why this platform is unsupported and what to do, or ``""`` if it is supported."""
    if python != REQUIRED_PYTHON:
        required, actual = (f"{major}.{minor}" for major, minor in (REQUIRED_PYTHON, python))
        return f"Oncobench needs Python {required}, and this is {actual}. Name it with PYTHON=."
    if system not in ("Linux", "Darwin"):
        return "make needs Linux or macOS. On Windows, run it inside WSL."
    if system == "Darwin" and machine != "arm64":
        return "PyTorch has no build for Intel Macs. On Apple silicon, use an arm64 Python."
    if system == "Darwin" and int(macos.partition(".")[0]) < 14:
        return f"The libraries need macOS 14 or later, and this is {macos}."
    if system == "Linux" and machine not in ("x86_64", "aarch64"):
        return f"The libraries have no builds for {machine} processors."
    if extra == "convert" and machine == "aarch64":
        return (
            "The open profile and the tests need rds2py, which has no build for ARM Linux. "
            "The starter profile and your own cohorts work."
        )
    return ""


if __name__ == "__main__":
    host = platform.system(), platform.machine(), platform.mac_ver()[0]
    sys.exit(check_platform(sys.version_info[:2], *host, "".join(sys.argv[1:])) or None)
