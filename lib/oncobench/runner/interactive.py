"""A notebook's own validation of its parameters, which also applies in JupyterLab."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from oncobench.messages import format_enumeration
from oncobench.run_context import get_run_context
from oncobench.runner import parameters
from oncobench.runner.cell_guard import install_cell_guard

# Papermill, and the renderer of a report, start the cell that they inject with this line.
_INJECTED_CELL_HEADER = "# Parameters\n"


def apply_parameters(notebook: str, namespace: dict[str, Any]) -> None:
    """Validate a notebook's parameters, as ``oncobench reproduce`` does, and apply its profile.

    In an interactive session, a ``profile`` other than ``"starter"`` sets each parameter that is at
    its default, and the changes are printed. Under Papermill, and in a stored notebook, an injected
    cell has set the parameters, so nothing is changed.

    Parameters
    ----------
    notebook : str
        The name under which Oncobench ships the notebook, also in a copy of it.
    namespace : dict
        The notebook's ``globals()``. Variables that are not parameters are ignored.
    """
    is_interactive = get_run_context().output_directory is None
    if is_interactive:
        install_cell_guard()
    defaults = parameters.read_defaults(notebook)
    values = {name: _to_plain(namespace[name]) for name in defaults if name in namespace}
    annotations = parameters.read_annotations(notebook)
    parameters.check_types(values, annotations)
    changes = {}
    if is_interactive and values.get("profile", "") not in ("", "starter"):
        changes = _find_profile_changes(notebook, values, defaults, namespace)
        parameters.check_types(changes, annotations)
    parameters.check_names(values | changes)
    namespace.update(changes)


def _to_plain(value: Any) -> Any:
    """Return ``value`` in the types of a parameter file, where the notebook treats them alike."""
    if isinstance(value, list):
        return list(map(_to_plain, value))
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, PurePath) else value


def _find_profile_changes(
    notebook: str,
    values: Mapping[str, Any],
    defaults: Mapping[str, Any],
    namespace: Mapping[str, Any],
) -> dict[str, Any]:
    """Return the profile's value of each parameter that is at its default, and print them."""
    profile = values["profile"]
    is_injected = any(cell.startswith(_INJECTED_CELL_HEADER) for cell in namespace.get("In", ()))
    if is_injected and profile not in parameters.list_profiles():
        return {}  # A stored notebook has the name of a user's profile, and not its path.
    profile_values = {**defaults, **parameters.read_notebook_parameters(profile, notebook)}
    differing = [
        name for name in values if name != "profile" and values[name] != profile_values[name]
    ]
    if is_injected:
        if differing:
            print(
                f'profile = "{profile}" was not applied, because the cell "# Parameters" sets the '
                f"values. They differ from the profile's in {format_enumeration(differing)}."
            )
        return {}
    changes = {name: profile_values[name] for name in differing if values[name] == defaults[name]}
    lines = [f'Applied profile = "{profile}" to the parameters at their defaults.']
    lines += [f"  {name} = {value!r}" for name, value in changes.items()] or ["  None changed."]
    if kept := [name for name in differing if name not in changes]:
        lines.append(f"Kept your values of {format_enumeration(kept)}.")
    print("\n".join(lines))
    return changes
