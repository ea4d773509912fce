"""Where output goes: results to standard output or a file, and remarks to standard error."""

import errno
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from fasttree._files import write_atomically


def choose_encodings() -> None:
    """Files and pipes get UTF-8. Windows would give them a code page that lacks the lines of a tree."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def say(*paragraphs: str) -> None:
    """Print results, each paragraph followed by an empty line."""
    with _quiet_if_closed(sys.stdout):
        sys.stdout.writelines(f"{paragraph}\n\n" for paragraph in paragraphs if paragraph)


def note(text: str) -> None:
    """Print a remark that is no part of the results."""
    with _quiet_if_closed(sys.stderr):
        print(text, file=sys.stderr)


def write(pieces: Iterable[bytes], out: Path | None) -> None:
    """Write a document to a file, whole or not at all, or else to standard output."""
    if out is None:
        with _quiet_if_closed(sys.stdout):
            sys.stdout.buffer.writelines(pieces)
    else:
        with write_atomically(out) as file:
            file.writelines(pieces)


def check_output(out: Path | None, *inputs: Path | BinaryIO) -> None:
    """Refuse, before any work is done, a file that cannot be written or that is one of the inputs."""
    if out is None:
        return
    if not out.parent.is_dir():
        raise ValueError(f"There is no folder {out.parent} to write {out.name} in. Create it first.")
    if out.is_file():
        for source in inputs:
            status = source.stat() if isinstance(source, Path) else os.fstat(source.fileno())
            if os.path.samestat(status, out.stat()):
                raise ValueError(f"{out} is an input, and would be overwritten. Give --out another name.")


@contextmanager
def _quiet_if_closed(stream: TextIO) -> Iterator[None]:
    """Carry on when the reader has gone, so that `fit --out model.json | head` still saves its model."""
    try:
        yield
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL
            raise
        _send_nowhere(stream.fileno())


@contextmanager
def muted_stderr() -> Iterator[None]:
    """Drop what is written to standard error, where Rust prints a panic before Python can catch it."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        _send_nowhere(2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


def _send_nowhere(descriptor: int) -> None:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
