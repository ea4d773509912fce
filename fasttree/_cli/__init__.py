"""The `fasttree` command. Each command imports what it needs as it runs, so the light ones start fast."""

import warnings
from collections.abc import Sequence

from fasttree._cli.problems import Problems
from fasttree._cli.streams import choose_encodings, note
from fasttree._extras import require

_EXTRA_MODULES = ("arff", "click", "polars", "python_calamine", "xlsxwriter")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Whatever goes wrong is told in a line or two."""
    choose_encodings()
    try:
        # The library's advice is for programs. The commands tell of the same things in their own terms.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            warnings.showwarning = lambda message, *_: note(f"Warning: {message}")  # type: ignore[assignment]
            return _run(arguments)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        lines = _explain(error).splitlines()
        for problem in lines if isinstance(error, Problems) else [" ".join(lines[:2])]:
            note(f"Error: {problem}")
        return 1


def _run(arguments: Sequence[str] | None) -> int:
    click = require("click", "cli")
    from fasttree._cli.commands import fasttree

    try:
        return fasttree.main(arguments, "fasttree", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "fasttree"
        note(f"Error: {' '.join(error.format_message().split())}\nSee {command} --help.")
        return 2
    except click.Abort:
        return 130


def _explain(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name in _EXTRA_MODULES:
        try:
            require(error.name, "cli")
        except ModuleNotFoundError as missing:
            return str(missing)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try fewer rows or columns."
    if isinstance(error, ValueError | TypeError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"
