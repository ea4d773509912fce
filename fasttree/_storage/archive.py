"""An `.npz` file: the arrays as they are, and the other members as JSON in the array `header`.

`np.load` would allocate whatever a member claims. Here an array is a view of bytes that the file has.
"""

import os
from io import BytesIO
from math import prod
from tokenize import TokenError
from typing import Any, BinaryIO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from .checks import DamagedModel, expect
from .kept_arrays import KEPT_ARRAYS
from .node_arrays import ARRAYS

# What zipfile and NumPy's reader of headers raise on bytes that they cannot follow.
_UNREADABLE = (
    BadZipFile,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
)


def write_archive(file: BinaryIO, header: bytes, arrays: dict[str, Any]) -> None:
    value = np.stack(arrays["value"]) if arrays["value"] else np.empty((0, 0))
    with ZipFile(file, "w") as archive:
        for name, array in ({"header": np.frombuffer(header, np.uint8)} | arrays | {"value": value}).items():
            with archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True) as stream:
                np.lib.format.write_array_header_1_0(stream, np.lib.format.header_data_from_array_1_0(array))
                stream.write(array.reshape(-1).view(np.uint8).data)


def read_archive(file: BinaryIO) -> tuple[bytes, dict[str, Any]]:
    """The header, and the arrays of the nodes and of any kept targets."""
    try:
        with ZipFile(file) as archive:
            extra = [name for name in ("unconstrained", *KEPT_ARRAYS) if f"{name}.npy" in archive.namelist()]
            entries = {name: archive.getinfo(f"{name}.npy") for name in ("header", "value", *ARRAYS, *extra)}
            for entry in entries.values():
                expect(entry.compress_type == ZIP_STORED, "its arrays must not be compressed")
            claimed = sum(max(entry.file_size, entry.compress_size) for entry in entries.values())
            expect(claimed <= os.fstat(file.fileno()).st_size, "its arrays claim more bytes than it has")
            arrays = {name: _read_array(archive.read(entry), name) for name, entry in entries.items()}
    except DamagedModel:
        raise
    except _UNREADABLE as error:
        raise DamagedModel(f"it is not a complete, valid .npz archive ({error})") from None
    return arrays.pop("header").tobytes(), arrays | {"value": list(arrays["value"])}


def _read_array(content: bytes, name: str) -> NDArray[Any]:
    stream = BytesIO(content)
    expect(np.lib.format.read_magic(stream) == (1, 0), f"{name} must be in version 1.0 of the .npy format")
    shape, is_by_columns, dtype = np.lib.format.read_array_header_1_0(stream)
    expect(dtype.kind in "biuf" and not is_by_columns, f"{name} has the wrong type")
    expect(len(shape) == 1 + (name == "value"), f"{name} has the wrong number of dimensions")
    n_bytes = len(content) - stream.tell()
    is_sound = 0 <= min(shape) <= max(shape) <= n_bytes and prod(shape) * dtype.itemsize == n_bytes
    expect(is_sound, f"{name} does not have the size that it claims")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)
