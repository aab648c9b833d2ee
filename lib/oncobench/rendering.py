"""Messages as data, and their text for the command, for Python and for a notebook.

A message is a plain string, or a t-string that may interpolate an ``Option`` or another message.
Every other value is formatted as in an f-string and never parsed, so text from a user's file stays
text even if it looks like a flag.
"""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from string.templatelib import Interpolation, Template, convert

type Message = str | Template


class Interface(StrEnum):
    """The way in which a user sets options."""

    COMMAND = "command"
    PYTHON = "python"
    NOTEBOOK = "notebook"


@dataclass(frozen=True)
class Option:
    """A reference to an option, for a message.

    Attributes
    ----------
    name
        The Python keyword, such as ``id_column``.
    value
        The value to suggest, if any. It is True for an option that is a switch on the command line.
    is_quoted
        Whether the command shows ``value`` in double quotes.
    """

    name: str
    value: str | bool | None = None
    is_quoted: bool = False

    def render(self, interface: Interface, variables: Container[str] = ()) -> str:
        """Return the option as a user of ``interface`` writes it.

        A notebook's parameter is looked up in ``variables``. Without one, the keyword is used.
        """
        if interface == Interface.COMMAND:
            return str(self)
        parameter = self._find_parameter(variables) if interface == Interface.NOTEBOOK else None
        if self.value is None:
            return parameter or f"{self.name}=..."
        return f"{parameter or self.name}={self.value!r}"

    def __str__(self) -> str:
        """Return the flag with its value, which is also what an f-string shows."""
        flag = "--" + self.name.replace("_", "-")
        if not isinstance(self.value, str):
            return flag
        # After a space, a value such as -1 would look like another flag.
        separator = "=" if self.value.startswith("-") else " "
        value = f'"{self.value}"' if self.is_quoted else self.value
        return flag + separator + value

    def _find_parameter(self, variables: Container[str]) -> str | None:
        if self.name == "out":  # In a notebook, that variable is the ``Output`` object.
            return None
        return next((name for name in (f"{self.name}_file", self.name) if name in variables), None)


def render_message(
    message: Message, interface: Interface = Interface.COMMAND, variables: Container[str] = ()
) -> str:
    """Return the text of ``message`` for ``interface``. ``variables`` are a notebook's names."""
    pieces = []
    for part in _iter_parts(message):
        if isinstance(part, str):
            pieces.append(part)
        elif isinstance(part.value, Option):
            pieces.append(part.value.render(interface, variables))
        else:
            pieces.append(format(convert(part.value, part.conversion), part.format_spec))
    return "".join(pieces)


def join_messages(separator: str, messages: Iterable[Message]) -> Template:
    """Join the non-empty ``messages`` as ``str.join`` would, keeping their options and fields."""
    parts: list[str | Interpolation] = []
    for message in filter(None, messages):
        parts += [separator, *_iter_parts(message)]
    return Template(*parts[1:])


def list_options(message: Message) -> list[Option]:
    """Return the distinct options that ``message`` refers to, in order."""
    values = (part.value for part in _iter_parts(message) if isinstance(part, Interpolation))
    return list(dict.fromkeys(value for value in values if isinstance(value, Option)))


def get_fields(message: Message) -> dict[str, object]:
    """Return the values in ``message`` other than options, each under its source expression."""
    return {
        part.expression: part.value
        for part in _iter_parts(message)
        if isinstance(part, Interpolation) and not isinstance(part.value, Option)
    }


def _iter_parts(message: Message) -> Iterator[str | Interpolation]:
    """Yield the literal strings and the interpolations of ``message``, flattening nested ones."""
    for part in [message] if isinstance(message, str) else message:
        if isinstance(part, Interpolation) and isinstance(part.value, Template):
            yield from _iter_parts(part.value)
        else:
            yield part
