"""The API reference: reStructuredText pages of autodoc directives, from ``public_api.yaml``."""

import inspect
from dataclasses import dataclass, field
from importlib.resources import files
from pkgutil import resolve_name

import yaml

REFERENCE_INDEX = "reference/index"


@dataclass(frozen=True)
class Section:
    """A section of ``public_api.yaml``, whose header describes the fields."""

    page: str
    title: str
    summary: str
    names: list[str]
    constants: dict[str, str] = field(default_factory=dict)

    @property
    def members(self) -> dict[str, list[str]]:
        """Each function, class and module, with its declared methods, properties and fields."""
        members: dict[str, list[str]] = {}
        for path in self.names:
            parent, _, name = path.rpartition(".")
            if parent in members:
                members[parent].append(name)
            else:
                members[path] = []
        return members


def read_public_api() -> list[Section]:
    declaration = files("oncobench").joinpath("public_api.yaml").read_bytes()
    return [Section(**entry) for entry in yaml.safe_load(declaration)]


def _render_heading(title: str, underline: str) -> str:
    return f"{title}\n{underline * len(title)}"


def _render_directive(name: str, argument: str, *lines: str) -> str:
    return "\n   ".join([f".. {name}:: {argument}", *lines])


def _render_entry(path: str, members: list[str]) -> str:
    target = resolve_name(path)
    if inspect.ismodule(target):
        # The `module` directive displays no name, unlike those of classes and functions.
        return f"{_render_directive('rubric', path)}\n\n{_render_directive('automodule', path)}"
    if not inspect.isclass(target):
        return _render_directive("autofunction", path)
    if not members:
        return _render_directive("autoclass", path)
    return _render_directive("autoclass", path, f":members: {', '.join(members)}")


def _render_section(section: Section) -> str:
    blocks = [_render_heading(section.title, "="), section.summary]
    blocks += [_render_entry(path, members) for path, members in section.members.items()]
    # Not `autodata`, which displays the value, and a value can contain a local path.
    for path, description in section.constants.items():
        module, _, name = path.rpartition(".")
        blocks.append(_render_directive("py:data", name, f":module: {module}", "", description))
    return "\n\n".join(blocks)


def _render_index(sections: list[Section]) -> str:
    blocks = [
        _render_heading("API reference", "="),
        "These are the public names, each at the path from which to import it. All other names are "
        "internal, and may change. :doc:`/manual/python` has an introduction with examples.",
        _render_directive("toctree", "", ":hidden:", "", *(section.page for section in sections)),
    ]
    for section in sections:
        blocks += [_render_heading(section.title, "-"), section.summary]
        paths = [f"~{path}" for path in section.members]
        blocks.append(_render_directive("autosummary", "", ":signatures: none", "", *paths))
        if section.constants:
            links = ", ".join(f":py:data:`~{path}`" for path in section.constants)
            blocks.append(f"Constants: {links}.")
    return "\n\n".join(blocks)


def render_reference() -> dict[str, str]:
    """Return the source of each page of the reference, by its Sphinx document name."""
    sections = read_public_api()
    pages = {f"reference/{section.page}": _render_section(section) for section in sections}
    return pages | {REFERENCE_INDEX: _render_index(sections)}
