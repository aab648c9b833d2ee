"""The decisions of the readers and the results of the checks, as data."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

import pandas as pd

from oncobench.rendering import Interface, Message, get_fields, render_message


class Severity(IntEnum):
    """The effect of a diagnostic on a result."""

    #: A measurement that raised no concern.
    PASS = 0
    #: A decision, which is listed with what was read.
    NOTE = 1
    #: A finding that a reader must know before trusting the score.
    WARNING = 2
    #: A finding that could explain the score, which is therefore not quoted.
    WITHHOLD = 3


@dataclass(frozen=True, eq=False)
class Diagnostic:
    """A decision of a reader or a result of a check, with its evidence and changes to the cohort.

    Attributes
    ----------
    code : str
        A stable name, ``<kind>.<case>``.
    severity : Severity
        The effect on the result.
    message : string.templatelib.Template or str
        The sentence, as a t-string that holds its values and its references to options.
    details : mapping
        Values that other code reads, whether or not ``message`` shows them.
    table : pandas.DataFrame
        The evidence.
    caption : str
        The caption of ``table``.
    excluded_features : mapping of str to str
        The features to leave out, each with its reason.
    excluded_samples : pandas.Index
        The samples to leave out, for ``details["reason"]``.
    groups : pandas.Series, optional
        Each sample's group, if the check joined any.
    """

    code: str
    severity: Severity
    message: Message
    details: Mapping[str, Any] = field(default_factory=dict)
    table: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    caption: str = field(default="", repr=False)
    excluded_features: Mapping[str, str] = field(default_factory=dict, repr=False)
    excluded_samples: pd.Index = field(default_factory=lambda: pd.Index([]), repr=False)
    groups: pd.Series | None = field(default=None, repr=False)

    @property
    def kind(self) -> str:
        return self.code.partition(".")[0]

    @property
    def fields(self) -> dict[str, object]:
        """The values in ``message``, each under the expression that it interpolates."""
        return get_fields(self.message)

    @property
    def text(self) -> str:
        """The sentence in the command's wording, which reports and saved files use too."""
        return render_message(self.message)

    @property
    def withholds(self) -> bool:
        return self.severity == Severity.WITHHOLD

    def render(self, interface: Interface, variables: Container[str] = ()) -> str:
        """Return the sentence for ``interface``. ``variables`` are a notebook's names."""
        return render_message(self.message, interface, variables)


class NoteLog:
    """A collector of notes, which starts with the diagnostics in ``groups`` that are notes."""

    def __init__(self, *groups: Iterable[Diagnostic]) -> None:
        self._notes: list[Diagnostic] = []
        for group in groups:
            self.extend(group)

    def __iter__(self) -> Iterator[Diagnostic]:
        return iter(self._notes)

    def __repr__(self) -> str:
        return f"NoteLog({self._notes!r})"

    def add(self, code: str, message: Message) -> None:
        """Append a note with the stable ``code``."""
        self._notes.append(Diagnostic(code, Severity.NOTE, message))

    def extend(self, diagnostics: Iterable[Diagnostic], source: str = "") -> None:
        """Append the notes among ``diagnostics``, prefixed with the file name ``source`` if any."""
        notes = [item for item in diagnostics if item.severity == Severity.NOTE]
        if source:
            notes = [replace(note, message=t"{source}: {note.message}") for note in notes]
        self._notes += notes

    def copy_with(self, code: str, message: Message) -> Self:
        """Return a copy with one more note, for a frozen object that shares this log."""
        log = type(self)(self)
        log.add(code, message)
        return log

    def drop_duplicates(self) -> Self:
        """Return a copy with one note for each distinct text, in the order of first occurrence."""
        return type(self)({note.text: note for note in self}.values())

    def render(self, interface: Interface = Interface.COMMAND) -> list[str]:
        """Return the text of each note for ``interface``."""
        return [note.render(interface) for note in self]


class NotesMixin:
    """Gives a result that has a ``note_log`` the documented attribute ``notes``."""

    note_log: NoteLog

    @property
    def notes(self) -> list[str]:
        """The text of each note in ``note_log``, in the command's wording."""
        return self.note_log.render()


def get_findings(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Return the warnings, first those that withhold the score."""
    findings = [diagnostic for diagnostic in diagnostics if diagnostic.severity >= Severity.WARNING]
    return sorted(findings, key=lambda diagnostic: -diagnostic.severity)
