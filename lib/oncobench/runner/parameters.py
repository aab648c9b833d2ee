"""A profile's parameter files, validated against each notebook's parameters cell."""

import ast
import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
import yaml

from oncobench.data import catalogue
from oncobench.errors import UserError
from oncobench.messages import make_unknown_name_error
from oncobench.paths import NOTEBOOKS, PARAMS
from oncobench.tasks.registry import get_task, list_task_names

_ANNOTATION_NAMES = {
    "Annotated": Annotated,
    "Any": Any,
    "Literal": Literal,
    "Field": pydantic.Field,
}
_ANNOTATION_NAMES |= {name: getattr(pydantic.types, name) for name in pydantic.types.__all__}
# These lists have an item for each matrix, so their items may repeat.
_PER_MATRIX_LISTS = ("values", "clinical_tables")


def list_profiles() -> list[str]:
    return sorted(f.name for f in PARAMS.iterdir() if f.is_dir() and f.name != "claims")


def _parse_parameters_cell(notebook: str) -> list[ast.stmt]:
    cells = json.loads((NOTEBOOKS / f"{notebook}.ipynb").read_bytes())["cells"]
    tagged = (cell for cell in cells if "parameters" in cell["metadata"].get("tags", []))
    return ast.parse("\n".join("".join(cell["source"]) for cell in tagged)).body


def _evaluate_annotation(node: ast.AnnAssign) -> Any:
    return eval(ast.unparse(node.annotation), dict(_ANNOTATION_NAMES))


def read_declarations(notebook: str) -> dict[str, tuple[Any, Any]]:
    """Return the type and default of each name in a notebook's cell tagged ``parameters``."""
    declarations = {}
    for node in _parse_parameters_cell(notebook):
        if not (isinstance(node, ast.AnnAssign) and node.value):
            raise UserError(f"{notebook}: write `{ast.unparse(node)}` as `name: type = value`.")
        default = ast.literal_eval(node.value)
        declarations[ast.unparse(node.target)] = _evaluate_annotation(node), default
    return declarations


def read_annotations(notebook: str) -> dict[str, Any]:
    """Return the types that can be read from a notebook that its user may have edited or moved."""
    annotations = {}
    with contextlib.suppress(OSError, SyntaxError):
        for node in _parse_parameters_cell(notebook):
            if isinstance(node, ast.AnnAssign):
                with contextlib.suppress(NameError):
                    annotations[ast.unparse(node.target)] = _evaluate_annotation(node)
    return annotations


def read_defaults(notebook: str) -> dict[str, Any]:
    """Return every parameter's shipped default, which edits to the notebook do not change."""
    path = PARAMS / "starter" / f"{notebook}.yaml"
    if path.exists():
        return {"profile": "starter"} | _read_parameter_file(path)
    names = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))
    if notebook not in names:
        raise make_unknown_name_error("notebook", notebook, names)
    return {name: default for name, (_, default) in read_declarations(notebook).items()}


def resolve_profile_directory(profile: str | Path) -> Path:
    """Return the directory of ``profile``: a shipped profile's name, or a path."""
    if profile in list_profiles():
        return PARAMS / profile
    directory = Path(profile).resolve()
    if not directory.is_dir() or not str(profile):
        raise UserError(
            f"{make_unknown_name_error('profile', str(profile), list_profiles())}\nOr give a "
            "directory."
        )
    if directory.name in list_profiles() and directory.parent != PARAMS.resolve():
        raise UserError(
            f"The results of {directory} would be mistaken for those of the "
            f"{directory.name} profile.\nRename the directory."
        )
    return directory


def _read_parameter_file(path: Path, ancestors: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Read a parameter file and its includes. ``ancestors`` are the files that include it."""
    if path.resolve() in ancestors:
        raise UserError(f"{path} includes itself. Remove one of the `include:` lines.")
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read {path}: {error}") from None
    if not isinstance(values, dict):
        raise UserError(f"{path} must contain lines of `name: value`.")
    if "include" not in values:
        return values
    # Notebooks that share a grid include one file, and so share its cached fits.
    name = str(values.pop("include"))
    is_shipped = name.partition("/")[0] in list_profiles() and not (path.parent / name).exists()
    included_path = (PARAMS if is_shipped else path.parent) / name
    return _read_parameter_file(included_path, (*ancestors, path.resolve())) | values


def list_datasets(values: dict[str, Any]) -> list[str]:
    """Return the catalogue names that the cohort and table parameters in ``values`` match."""
    patterns = [
        pattern
        for name, value in values.items()
        if value and name.removesuffix("s").endswith(("cohort", "table"))
        for pattern in ([value] if isinstance(value, str) else value)
    ]
    return catalogue.match_names(patterns)


@contextlib.contextmanager
def _name_parameter(name: str) -> Iterator[None]:
    """Prefix the message of a ``UserError`` with the parameter that caused it."""
    try:
        yield
    except UserError as error:
        raise UserError(f"In the parameter {name}: {error}") from None


def check_types(values: Mapping[str, Any], annotations: Mapping[str, Any]) -> None:
    """Check ``values`` against their ``annotations``, and refuse a list that repeats a string."""
    for name, value in values.items():
        is_list = isinstance(value, list)
        checked = value
        if is_list and name.endswith(("models", "resamplers")):
            # In JupyterLab these may hold estimators, which ``check_names`` checks.
            checked = [item for item in value if not hasattr(item, "__dict__")]
        try:
            pydantic.TypeAdapter(annotations.get(name, Any)).validate_python(checked, strict=True)
        except pydantic.ValidationError as error:
            details = error.errors()[0]
            is_bare_item = details["type"] == "list_type" and isinstance(value, str | int | float)
            advice = f" Write {name} = {[value]!r}." if is_bare_item else ""
            raise UserError(f"{name} is {value!r}. {details['msg']}.{advice}") from None
        if is_list and name not in _PER_MATRIX_LISTS:
            strings = [item for item in value if isinstance(item, str)]
            if repeated := [item for item in strings if strings.count(item) > 1]:
                raise UserError(f"{name} has {repeated[0]!r} more than once. List it once.")


def check_names(values: Mapping[str, Any]) -> None:
    """Check the data sets, models, resamplers and model settings that ``values`` name."""
    with _name_parameter("task"):
        task = get_task(values.get("task") or list_task_names(bool(values.get("event")))[0]).name
    for name, value in values.items():
        with _name_parameter(name):
            list_datasets({name: value})
            if value and name.endswith(("models", "learners", "resamplers")):
                _check_grid(name, value, "survival" if name.endswith("learners") else task)
            elif name in ("only", "all_folds"):
                for model, patterns in value.items():
                    _check_grid("models", [model], task)
                    catalogue.match_names(patterns)
    if settings := values.get("settings"):
        with _name_parameter("settings"):
            _check_grid("models", values.get("models", list(settings)), task, settings)


def _check_grid(name: str, entries: Any, task: str, settings: Any = None) -> None:
    """Build the grid of ``entries``, and the estimators that ``settings`` apply to."""
    from oncobench.evaluation.grid import Grid  # A notebook without models does not import it.

    if name.endswith("resamplers"):
        Grid([], entries, task=task)
        return
    grid = Grid(entries, settings=settings or {}, task=task)
    for model in grid.get_models():
        if {"all", model.name, model.family} & grid.settings.keys():
            grid.build_estimator(model)


def validate_parameters(notebook: str, values: dict[str, Any]) -> dict[str, Any]:
    """Validate ``values`` and add the defaults. Papermill only warns about invalid ones."""
    declarations = read_declarations(notebook)
    if unknown := [name for name in values if name not in declarations]:
        raise make_unknown_name_error(f"parameter of {notebook}", str(unknown[0]), declarations)
    check_types(values, {name: annotation for name, (annotation, _) in declarations.items()})
    # Edits to the notebook's cell must not change a profile, so the starter profile's file, which
    # sets every parameter, takes precedence over the cell's defaults.
    starter_path = PARAMS / "starter" / f"{notebook}.yaml"
    explicit_values = (_read_parameter_file(starter_path) if starter_path.exists() else {}) | values
    all_values = {name: default for name, (_, default) in declarations.items()} | explicit_values
    check_names(all_values)
    return all_values


def read_notebook_parameters(profile: str, notebook: str) -> dict[str, Any]:
    """Return the values in the file that ``profile`` has for ``notebook``, without defaults."""
    with _name_parameter("profile"):
        path = resolve_profile_directory(profile) / f"{notebook}.yaml"
        if not path.exists():
            raise UserError(f"'{profile}' does not run {notebook}: {path} does not exist.")
        values = _read_parameter_file(path)
        defaults = read_defaults(notebook)
        if unknown := [name for name in values if name not in defaults]:
            raise make_unknown_name_error(f"parameter in {path}", str(unknown[0]), defaults)
    return values


def read_profile(profile: str | Path) -> dict[str, dict[str, Any]]:
    """Return the checked parameters of each notebook that has a file in the profile."""
    directory = resolve_profile_directory(profile)
    notebooks = sorted(path.stem for path in NOTEBOOKS.glob("*.ipynb"))
    plan = {}
    for path in sorted(directory.glob("[!_.]*")):
        values = _read_parameter_file(path)
        try:
            if path.stem not in notebooks:
                raise make_unknown_name_error("notebook", path.stem, notebooks)
            plan[path.stem] = validate_parameters(path.stem, values | {"profile": directory.name})
        except UserError as error:
            raise UserError(f"{path}: {error}") from None
    if not plan:
        raise UserError(
            f"{directory} has no parameter files. Add one, such as {notebooks[0]}.yaml."
        )
    return plan
