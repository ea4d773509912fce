"""The model file: a document as strict JSON, or in an `.npz` archive."""

import json
import os
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO, NoReturn

import numpy as np

from .._files import write_atomically
from .._model.model import Model
from .archive import read_archive, write_archive
from .checks import DamagedModel
from .document import read_document, to_document
from .kept_arrays import KEPT_ARRAYS
from .members import write_scalar
from .node_arrays import ARRAYS

MAX_FILE_BYTES = 2**32
BLOCK = 1 << 16  # numbers written at a time, so that memory stays flat and Ctrl-C is noticed
LARGE = 1 << 24  # bytes; fewer are parsed in a moment

_dumps = partial(json.dumps, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def save(model: Model, path: str | os.PathLike[str]) -> None:
    is_binary = os.fspath(path).lower().endswith(".npz")
    # Never write a file that would not open. The other trees of a forest differ only in their nodes.
    read_document(to_document(model.members[0]))
    document = to_document(model, is_binary)
    with write_atomically(path) as file:
        if is_binary:
            arrays = {
                name: document.pop(name)
                for name in ("value", *ARRAYS, "unconstrained", *KEPT_ARRAYS)
                if name in document
            }
            write_archive(file, b"".join(_encoded(document)), arrays)
            return
        size = 0
        for piece in _encoded(document):
            size += file.write(piece)
            _check_size(size, path)


def load(path: str | os.PathLike[str]) -> Model:
    try:
        with open(path, "rb") as file:
            if file.peek(2)[:2] != b"PK":
                return read_document(_parse(_read(file, path)))
            header, arrays = read_archive(file)
        document = _parse(header)
        return read_document(document | arrays if isinstance(document, dict) else None)
    except DamagedModel as error:
        raise DamagedModel(
            f"{os.fspath(path)} is damaged, or is not a fasttree model: {error}. Save the model again."
        ) from None


def _encoded(document: dict[str, Any]) -> Iterator[bytes]:
    # Half of a surrogate pair has no UTF-8, and the escape that replaces it is JSON's own.
    return (piece.encode(errors="backslashreplace") for piece in _lines(document))


def _lines(document: dict[str, Any]) -> Iterator[str]:
    for position, (name, value) in enumerate(document.items()):
        yield f'{"," if position else "{"}\n"{name}": '
        if name == "value":
            yield "["
            for output, values in enumerate(value):
                yield "," if output else ""
                yield from _numbers(values)
            yield "]"
        else:
            yield from _numbers(value) if isinstance(value, np.ndarray) else [_dumps(value)]
    yield "\n}\n"


def _numbers(array: np.ndarray) -> Iterator[str]:
    yield "["
    for start in range(0, len(array), BLOCK):
        block = array[start : start + BLOCK]
        numbers = list(map(write_scalar, block.tolist())) if np.isinf(block).any() else block.tolist()
        yield ("," if start else "") + _dumps(numbers)[1:-1]
    yield "]"


def _read(file: BinaryIO, path: str | os.PathLike[str]) -> bytearray:
    content = bytearray()
    _check_size(os.fstat(file.fileno()).st_size, path)
    while block := file.read(1 << 20):  # a pipe has no size to ask for
        content += block
        _check_size(len(content), path)
    return content


def _check_size(size: int, path: str | os.PathLike[str]) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(
            f"{os.fspath(path)} passes the limit of {MAX_FILE_BYTES:,} bytes on a JSON model file. "
            "Save the model under a name that ends in .npz."
        )


def _parse(content: bytes | bytearray) -> Any:
    # The parser sees Ctrl-C only while it runs Python code, so a large file's numbers go through some.
    hooks: dict[str, Any] = {"parse_int": lambda text: int(text), "parse_float": lambda text: float(text)}
    try:
        return json.loads(content, parse_constant=_refuse_constant, **hooks if len(content) > LARGE else {})
    except (ValueError, RecursionError) as error:
        raise DamagedModel(f"it is not complete, valid JSON ({error})") from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")
