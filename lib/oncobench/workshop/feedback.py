"""Assertions for the exercises, and the feedback that they display to a learner."""

import functools
import re
import warnings
from collections.abc import Callable
from html import escape
from typing import Any

from IPython.display import HTML, display

from oncobench.report.theme import PALETTE

BLANK_MESSAGE = (
    "Replace each `...` in the cell above with your code, run it, and run this check again."
)


class NotYetError(AssertionError):
    """An exercise is not solved. It stops "Run All", since later cells build on the answer."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this instead of the traceback, which would print the check's own code.
        return ["Stopped at this exercise."]


def _render_inline_code(text: str) -> str:
    return re.sub(r"`(.+?)`", r"<code>\1</code>", escape(text))


def _display_feedback(verdict: str, text: str, colour: str, hints: tuple[str, ...] = ()) -> None:
    details = "".join(
        f"<details><summary>Hint {number}</summary>{_render_inline_code(hint)}</details>"
        for number, hint in enumerate(hints, 1)
    )
    style = f"border-left: 4px solid {colour}; padding: 0.3em 0.8em"
    display(
        HTML(f'<div style="{style}"><b>{verdict}</b> {_render_inline_code(text)}{details}</div>')
    )


def _run_validator(validator: Callable[..., str], arguments: tuple[Any, ...]) -> str:
    try:
        # Warnings about the check's own calls, such as on feature names, would mislead a learner.
        with warnings.catch_warnings(action="ignore"):
            return validator(*arguments)
    except NotYetError:
        raise
    except Exception as error:  # A learner can pass an object of any type.
        reason = f"{type(error).__name__}: {str(error)[:300]}"
        raise NotYetError(f"Running the check on this answer raised {reason}") from None


def make_check(*hints: str) -> Callable[[Callable[..., str]], Callable[..., None]]:
    """Decorate a validator, which returns a message on success or raises ``NotYetError``.

    Parameters
    ----------
    *hints : str
        In order of increasing detail. They are displayed, collapsed, after every failure.
    """

    def wrap_validator(validator: Callable[..., str]) -> Callable[..., None]:
        @functools.wraps(validator)
        def run_check(*arguments: Any) -> None:
            try:
                require_true(all(argument is not ... for argument in arguments), BLANK_MESSAGE)
                message = _run_validator(validator, arguments)
            except NotYetError as error:
                _display_feedback("Not yet.", str(error), PALETTE[1], hints)
                raise
            _display_feedback("Right.", message, PALETTE[2])

        return run_check

    return wrap_validator


def require_true(condition: Any, message: str) -> None:
    if not condition:
        raise NotYetError(message)
