"""The cell that declares a notebook's parameters."""

import ast
from collections.abc import Collection


def strip_parameter_values(source: str, names: Collection[str]) -> str:
    """Remove the values of the parameters ``names`` from ``source``: they may be private paths."""
    lines = source.encode().splitlines(keepends=True)  # The offsets of ``ast`` count bytes.
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.AnnAssign) and ast.unparse(node.target) in names:
            declaration = f"{ast.unparse(node.target)}: {ast.unparse(node.annotation)}"
            trailing_comment = lines[(node.end_lineno or 0) - 1][node.end_col_offset :]
            lines[node.lineno - 1 : node.end_lineno] = [declaration.encode() + trailing_comment]
    return b"".join(lines).decode()
