"""The checksums, recorded at first download, of files that the catalogue does not pin.

The checksum file has the format of ``sha256sum``. It is outside the cache, so that clearing the
downloads does not delete it.
"""

from pathlib import Path

from filelock import FileLock

from oncobench.paths import get_cache_directory, get_output_directory
from oncobench.settings import get_settings

FILE_NAME = "checksums.sha256"


def get_checksum_file() -> Path:
    """Return the path of the checksum file: the ``checksums`` setting, or the default."""
    return (get_settings().checksums or get_output_directory() / FILE_NAME).absolute()


def read_checksums() -> dict[str, str]:
    """Return each recorded SHA-256 by its file's path relative to the data directory."""
    path = get_checksum_file()
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    pairs = (line.strip().partition(" ") for line in lines)
    return {name.lstrip(" *"): sha256 for sha256, _, name in pairs if name}


def record_checksum(name: str, sha256: str) -> None:
    """Append ``sha256`` for the file ``name``, unless that file already has a checksum."""
    path = get_checksum_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(get_cache_directory() / f".{FILE_NAME}.lock"):
        if name not in read_checksums():
            # Appending cannot lose the existing lines on a full disk.
            with path.open("a+b") as file:
                if file.tell() and not path.read_bytes().endswith(b"\n"):
                    file.write(b"\n")  # An editor may have removed the final newline.
                file.write(f"{sha256}  {name}\n".encode())
