"""Fixtures that write input files for the readers' tests."""

import pytest


@pytest.fixture
def write_rows(tmp_path):
    def write_file(rows, separator="\t", name="table.txt"):
        path = tmp_path / name
        lines = [separator.join(map(str, row)) + "\n" for row in rows]
        path.write_text("".join(lines), encoding="utf-8")
        return path

    return write_file
