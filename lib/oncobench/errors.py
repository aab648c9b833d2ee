"""Errors that are reported in words, without a traceback."""

import sys

from oncobench.rendering import Interface, Message, list_options, render_message


class UserError(ValueError):
    """A mistake in a user's files or options. The command line prints it without a traceback.

    ``str(error)`` has the command's wording, since only that string crosses from a notebook's
    kernel to the command. A Python traceback adds the keyword of each option in ``message``.
    """

    def __init__(self, message: Message) -> None:
        super().__init__(render_message(message))
        self.message = message
        equivalents = [
            f"{option.render(Interface.COMMAND)} is {option.render(Interface.PYTHON)}"
            for option in list_options(message)
        ]
        if equivalents:
            self.add_note(f"In Python: {'; '.join(equivalents)}")

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, with a notebook's names for the options."""
        variables = getattr(sys.modules["IPython"].get_ipython(), "user_ns", {})
        return [render_message(self.message, Interface.NOTEBOOK, variables)]


class NotApplicableError(ValueError):
    """A method cannot run on these rows. The grid records the cell as ``not_applicable``."""


class NotebookError(RuntimeError):
    """A notebook stopped. The message says why, and where its traceback is."""
