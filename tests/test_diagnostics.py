"""Rendering of errors and notes for the command, for Python and for a notebook."""

import ast
import inspect
import pickle
import re
import sys
import traceback
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import typer
from IPython.core.interactiveshell import InteractiveShell

import oncobench
from oncobench import cli
from oncobench.data.own_cohort import read_cohort
from oncobench.diagnostics import Diagnostic, NoteLog, Severity
from oncobench.errors import UserError
from oncobench.own.trained import TrainedModel
from oncobench.rendering import Interface, Option, join_messages, render_message


@pytest.fixture
def table():
    """Return a cohort with an event column of ambiguous coding, whose name contains a flag."""
    rng = np.random.default_rng(0)
    ids = pd.Index([f"S{index}" for index in range(40)], name="sample")
    table = pd.DataFrame(rng.normal(size=(40, 3)), ids, ["TP53", "ESR1", "MYC"])
    return table.assign(months=rng.uniform(1, 60, 40), **{"x --time": ["a", "b"] * 20})


@pytest.fixture
def error(table):
    with pytest.raises(UserError) as caught:
        read_cohort(table, time="months", event="x --time")
    return caught.value


@pytest.fixture
def shell():
    yield InteractiveShell.instance()
    InteractiveShell.clear_instance()


@pytest.fixture(scope="module")
def library_calls():
    """Return every call in the library outside the modules that only the command uses."""
    root = Path(oncobench.__file__).parent
    paths = [
        path
        for path in root.rglob("*.py")
        if path.relative_to(root).parts[0] not in ("cli.py", "runner", "site", "workshop")
    ]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_bytes())))
    return [node for node in nodes if isinstance(node, ast.Call)]


@pytest.mark.parametrize(
    ("option", "command", "python", "notebook"),
    [
        (Option("id_column"), "--id-column", "id_column=...", "id_column"),
        (Option("labels"), "--labels", "labels=...", "labels_file"),
        (Option("panel"), "--panel", "panel=...", "panel=..."),
        (Option("out"), "--out", "out=...", "out=..."),
        (Option("force", True), "--force", "force=True", "force=True"),
        (Option("task", "classes"), "--task classes", "task='classes'", "task='classes'"),
        (Option("keep", "-1"), "--keep=-1", "keep='-1'", "keep='-1'"),
        (Option("event", "a=b", is_quoted=True), '--event "a=b"', "event='a=b'", "event='a=b'"),
    ],
)
def test_option_renders_for_each_interface(option, command, python, notebook):
    variables = {"id_column", "labels", "labels_file", "out"}
    actual = [render_message(t"{option}", interface, variables) for interface in Interface]
    assert actual == [command, python, notebook]


@pytest.mark.parametrize("interface", Interface)
def test_values_are_formatted_and_not_parsed(interface):
    name = "--keep {name} {Option('keep')}"
    count = 1234
    actual = render_message(t"{name!r}: {count:,} {name}", interface, {"keep"})
    assert actual == f"{name!r}: 1,234 {name}"


def test_join_messages_keeps_options_and_skips_empty_strings():
    message = join_messages(" ", ["No --keep.", "", t"Give {Option('keep')}."])
    assert render_message(message, Interface.PYTHON) == "No --keep. Give keep=...."


def test_command_prints_flags_without_python_keywords(table, tmp_path, monkeypatch):
    table.to_csv(path := tmp_path / "table.csv")
    arguments = ["compare", str(path), "--time", "months", "--event", "x --time", "--dry-run"]
    monkeypatch.setattr(sys, "argv", ["oncobench", *arguments])
    for name in ("gc", "signal"):  # ``main`` would change the state of the test process.
        monkeypatch.setattr(cli, name, Mock())
    with pytest.raises(SystemExit) as caught:
        cli.main()
    assert caught.value.code.endswith('Say which, as in --event "x --time=VALUE".')


def test_python_traceback_adds_keywords(error):
    assert str(error).endswith('Say which, as in --event "x --time=VALUE".')
    last_line = traceback.format_exception_only(error)[-1]
    assert last_line == "In Python: --event \"x --time=VALUE\" is event='x --time=VALUE'\n"


def test_notebook_shows_parameters_and_keeps_column_names(error, shell, capsys):
    shell.push({"error": error, "time": [], "event": "", "labels_file": "", "Option": Option})
    shell.run_cell("raise error")
    output = capsys.readouterr().out.strip()
    assert output.startswith("It is not clear which value of 'x --time' in ")
    assert output.endswith("Say which, as in event='x --time=VALUE'.")
    shell.run_cell("raise type(error)(t\"Give {Option('labels')} or {Option('target')}.\")")
    assert capsys.readouterr().out.strip() == "Give labels_file or target=...."


def test_missing_column_error_refers_to_option(table):
    with pytest.raises(UserError) as caught:
        read_cohort(table, target="x --time", group="qqq")
    assert str(caught.value).endswith("Name one of them with --group.")
    assert render_message(caught.value.message, Interface.PYTHON).endswith("with group=....")


def test_pickled_error_keeps_message_and_single_note(error):
    copy = pickle.loads(pickle.dumps(error))
    assert str(copy) == str(error)
    assert copy.__notes__ == error.__notes__
    assert render_message(copy.message, Interface.PYTHON).endswith("event='x --time=VALUE'.")


def test_read_cohort_notes_have_codes_fields_and_options(table):
    loaded = read_cohort(table, target="x --time")
    loaded = pickle.loads(pickle.dumps(loaded))
    note = next(note for note in loaded.note_log if note.code == "columns.not_features")
    assert note.severity == Severity.NOTE
    assert note.fields["len(names)"] == 1
    assert note.text in loaded.notes
    assert note.text.endswith("months. To use one, name it with --covariates or --keep.")
    assert note.render(Interface.PYTHON).endswith("with covariates=... or keep=....")
    assert note.render(Interface.NOTEBOOK, {"covariates", "keep"}).endswith("covariates or keep.")


def test_note_log_collects_only_notes_and_copies_are_independent():
    log = NoteLog()
    warning = Diagnostic("size.small", Severity.WARNING, "Small.")
    log.extend([warning, Diagnostic("ids.numbered", Severity.NOTE, "Numbered.")], "a.csv")
    copy = log.copy_with("ids.other", "Other.")
    assert log.render() == ["a.csv: Numbered."]
    assert [note.code for note in copy] == ["ids.numbered", "ids.other"]
    assert next(iter(copy)).fields["source"] == "a.csv"


def test_option_references_name_existing_options(library_calls):
    names = {
        call.args[0].value
        for call in library_calls
        if ast.unparse(call.func) == "Option" and isinstance(call.args[0], ast.Constant)
    }
    commands = typer.main.get_command(cli.app).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    functions = (oncobench.compare, oncobench.validate, TrainedModel.predict)
    keywords = {name for function in functions for name in inspect.signature(function).parameters}
    assert "id_column" in names
    assert {Option(name).render(Interface.COMMAND) for name in names} <= flags
    assert names <= keywords


def test_errors_and_diagnostics_have_no_literal_flags(library_calls):
    # These name a shell command, or an option that only the command has.
    exceptions = ("`oncobench ", "(or --data)", "Give --out a file")
    literals = [
        node.value
        for call in library_calls
        if ast.unparse(call.func).endswith(("UserError", "Diagnostic", ".add", ".copy_with"))
        for node in ast.walk(call)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    with_flags = [text for text in literals if re.search(r"--[a-z]", text)]
    assert [text for text in with_flags if not any(part in text for part in exceptions)] == []
