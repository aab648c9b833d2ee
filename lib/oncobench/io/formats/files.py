"""Open and decompress a data file, detect its format, and enforce the size limits."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Literal

from oncobench.errors import UserError

MAX_VALUES = 1_000_000_000
MAX_AXIS_LENGTH = 5_000_000
MAX_TEXT_CELLS = 100_000_000

type Format = Literal["text", "excel", "parquet", "hdf5"]

_FORMAT_SIGNATURES: dict[bytes, Format] = {
    b"PAR1": "parquet",
    b"\x89HDF": "hdf5",
    b"\xd0\xcf\x11\xe0": "excel",
}
# The module of the standard ``compression`` package for each signature, and its exception.
_CODECS = {
    rb"\x1f\x8b": ("gzip", "BadGzipFile"),
    rb"BZh\d1AY": ("bz2", None),
    rb"\xfd7zXZ": ("lzma", "LZMAError"),
    rb"\x28\xb5\x2f\xfd": ("zstd", "ZstdError"),
}
_EXPORT_ADVICE = "Export it as a table with ids: CSV, TSV, Excel or Parquet"
# The first match is reported. A format is listed if it has a specific remedy or is common.
_REJECTED_SIGNATURES = {
    rb"version https://git-lfs|/annex/objects/": (
        "a Git LFS pointer or a git-annex pointer, not the data. Fetch it with `git lfs pull` or "
        "`git annex get`"
    ),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|!--|html|head|body|table|\?xml)": (
        "an HTML or XML page, not the data. Download it again from the link to the raw file"
    ),
    rb"(?s).{257}ustar[\0 ]": "a tar archive. Extract it and name the data file inside",
    rb"RDX[23]\n|X\n\0\0": "an R data file. Export it from R with write.csv()",
    rb"##fileformat=VCF": "a VCF. Convert it to a MAF, or annotate it to a table with VEP",
    rb"(?sm).*^\^(SERIES|SAMPLE) = ": "GEO's SOFT file of a series. Use its series matrix",
    rb"BAM\x01|@HD\tVN|@\S.*\r?\n[ACGTN]+\r?\n\+|\[CEL\]|<Header>\s*FileVersion": (
        "raw instrument data: reads, CEL or RCC. Process all samples to one table of counts or "
        "intensities"
    ),
    # These are text, which could otherwise be parsed as a table.
    rb"(?is)(\s*%[^\n]*\n)*\s*@relation\s|%.*@attribute|%%MatrixMarket|%PDF-|\s*[\[{]\s*[\[{\"]": (
        f"an ARFF, Matrix Market, PDF or JSON file. {_EXPORT_ADVICE}"
    ),
    # Text has a NUL byte only in UTF-16, which starts with a byte-order mark.
    rb"\x80[\x02-\x05]|MATLAB \d|<stata_dta>|\$FL[23]|(?!\xff\xfe|\xfe\xff)[^\n]{0,31}\0": (
        "binary data in an unsupported format, such as a NumPy array, a pickle, or a MATLAB, "
        f"Feather, Stata or SPSS file. {_EXPORT_ADVICE}"
    ),
}


@dataclass(frozen=True)
class DataFile:
    """An open file, whose ``stream`` yields the decompressed bytes."""

    name: str
    format: Format
    stream: IO[bytes]
    _raw_stream: IO[bytes]
    _raw_size: int
    _stack: ExitStack

    def get_fraction_read(self) -> float:
        """Return the fraction of the bytes on disk that has been read."""
        return min(1.0, max(self._raw_stream.tell(), 1) / self._raw_size)

    def open_text(self, encoding: str) -> io.TextIOWrapper:
        """Return ``stream`` decoded strictly as ``encoding``. It is closed with the file."""
        return self._stack.enter_context(io.TextIOWrapper(self.stream, encoding))


@contextmanager
def open_data(path: str | Path) -> Iterator[DataFile]:
    """Open a file that is plain, compressed, or the only member of a zip archive.

    The content decides the format, not the extension. Decoding and decompression errors that
    occur while the caller reads are raised as ``UserError`` too.
    """
    path = Path(path).expanduser()
    try:
        with ExitStack() as stack:
            yield _open_file(path, stack)
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None
    except UnicodeDecodeError:
        raise make_encoding_error(path.name) from None
    except (EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise make_damaged_file_error(path.name, error) from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror or error}.") from None


def make_damaged_file_error(name: str, cause: object) -> UserError:
    """Return the error for a file that a parser or a decompressor rejected with ``cause``."""
    return UserError(f"{name} is truncated or damaged ({cause}). Download or export it again.")


def make_encoding_error(name: str) -> UserError:
    """Return the error for a file that no supported encoding decodes."""
    return UserError(
        f"{name} is not valid text in UTF-8, UTF-16 with a byte-order mark, or Windows-1252. "
        'Save it again as UTF-8 ("CSV UTF-8" in Excel).'
    )


def check_projected_size(
    file: DataFile, row_count: float, column_count: int, max_cells: int | None = None
) -> None:
    """Reject ``file`` if the ``row_count`` rows read so far show that it exceeds the limits."""
    # The start of a file may compress unusually well, so it is not extrapolated.
    if row_count * column_count > (max_cells or MAX_VALUES) / 20:
        row_count = max(row_count, 0.8 * row_count / file.get_fraction_read())
    check_size(file.name, row_count, column_count, max_cells)


def check_size(
    name: str, row_count: float, column_count: int, max_cells: int | None = None
) -> None:
    """Reject a table that exceeds the limits. ``max_cells`` defaults to ``MAX_VALUES``."""
    max_cells = max_cells or MAX_VALUES
    if row_count * column_count > max_cells or max(row_count, column_count) > MAX_AXIS_LENGTH:
        raise UserError(
            f"{name} is too large: at least {math.ceil(row_count):,} rows by {column_count:,} "
            f"columns, where the limit is {max_cells:,} cells and {MAX_AXIS_LENGTH:,} rows or "
            "columns. Keep fewer features, chosen without the labels."
        )


def _open_file(path: Path, stack: ExitStack) -> DataFile:
    if path.is_dir():
        raise UserError(f"{path} is a directory. Name the data file inside it.")
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is a pipe or a device. Save its content to a file first.")
    raw_stream = stack.enter_context(path.open("rb"))
    raw_size = path.stat().st_size
    if raw_stream.peek(4).startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(raw_stream))
        if _is_workbook(path.name, archive):
            raw_stream.seek(0)
            return DataFile(path.name, "excel", raw_stream, raw_stream, raw_size, stack)
        stream = stack.enter_context(_open_single_member(path.name, archive))
    else:
        stream = stack.enter_context(_decompress_stream(path.name, raw_stream))
    file_format = _detect_format(path.name, stream.read(512))
    stream.seek(0)
    return DataFile(path.name, file_format, stream, raw_stream, raw_size, stack)


@contextmanager
def _decompress_stream(name: str, raw_stream: io.BufferedReader) -> Iterator[IO[bytes]]:
    """Yield the decompressed ``raw_stream``, or itself if it is not compressed."""
    prefix = raw_stream.peek(8)
    signature = next((signature for signature in _CODECS if re.match(signature, prefix)), None)
    if signature is None:
        yield raw_stream
        return
    codec, exception_name = _CODECS[signature]
    # The codecs are optional modules of CPython, so a missing one must not fail on import.
    try:
        module = import_module(f"compression.{codec}")
    except ImportError:
        raise UserError(
            f"{name} needs the {codec} module, which this build of Python lacks. Decompress it."
        ) from None
    codec_error = getattr(module, exception_name) if exception_name else OSError
    try:
        with module.open(raw_stream) as stream:
            yield stream
    except codec_error as error:
        raise make_damaged_file_error(name, error) from None


def _detect_format(name: str, prefix: bytes) -> Format:
    if not prefix:
        raise UserError(f"{name} is empty. Download or export it again.")
    if prefix[:4] in _FORMAT_SIGNATURES:
        return _FORMAT_SIGNATURES[prefix[:4]]
    for signature, description in _REJECTED_SIGNATURES.items():
        if re.match(signature, prefix):
            raise UserError(f"{name} is {description}.")
    return "text"


def _is_workbook(name: str, archive: zipfile.ZipFile) -> bool:
    members = set(archive.namelist())
    if "word/document.xml" in members:
        raise UserError(f"{name} is a Word document. Copy its table into a spreadsheet.")
    return bool(members & {"[Content_Types].xml", "mimetype"})


def _open_single_member(name: str, archive: zipfile.ZipFile) -> IO[bytes]:
    # macOS adds hidden files to every archive that it creates.
    members = [
        member for member in archive.namelist() if not re.search(r"/$|(^|/)\.[^/]*$", member)
    ]
    if any(member.endswith(".npy") for member in members):
        raise UserError(f"{name} is a NumPy array. {_EXPORT_ADVICE}.")
    if len(members) != 1:
        raise UserError(
            f"{name} holds {len(members)} files ({', '.join(members[:5])}). Extract it and name "
            "the one to read."
        )
    try:
        return archive.open(members[0])
    except RuntimeError as error:
        raise UserError(f"{name} cannot be extracted ({error}). Extract it first.") from None
