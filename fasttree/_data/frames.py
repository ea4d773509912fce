"""pandas, polars and Arrow. narwhals interprets their dtypes; each library does its own hashing.

Wrapping a frame in narwhals takes longer than predicting a row, so names, plain numbers and the rows of a
tiny frame are fetched directly.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
from narwhals import dependencies
from numpy.typing import NDArray

from .vectors import Coded, Vector, fits_float64, read_array, read_cells


class Frame(ABC):
    """A data frame. A subclass says how its library does each step."""

    def __init__(self, native: Any) -> None:
        self.native = native

    def names(self) -> list[Any]:
        return self.native.columns

    @abstractmethod
    def series(self) -> Sequence[Any]:
        """The columns, as the library's own series."""

    @abstractmethod
    def rows(self) -> Sequence[Sequence[Any]]:
        """The rows, as Python objects."""

    @staticmethod
    @abstractmethod
    def plain(series: Any) -> NDArray[Any] | None:
        """The series as an array, where that plainly loses nothing."""

    @staticmethod
    @abstractmethod
    def factorize(series: Any, owner: str) -> Coded:
        """The series as its distinct values."""

    @classmethod
    def read(cls, native: Any, owner: str) -> Vector:
        """Read one series of this library."""
        if (array := cls.plain(native)) is not None:
            return read_array(array, owner)
        series = nw.from_native(native, series_only=True)
        dtype = series.dtype
        if dtype.is_float() or dtype in (nw.Datetime, nw.Date, nw.Duration):
            return read_array(series.to_numpy(), owner)
        if dtype.is_integer():
            array = series.to_numpy()
            if array.dtype.kind != "f" or fits_float64(array):  # gaps turn whole numbers into floats
                return read_array(array, owner)
        if dtype.is_nested() or dtype == nw.Object:
            return read_array(series.to_numpy(), owner)
        return cls.factorize(native, owner)


class PandasFrame(Frame):
    def names(self) -> list[Any]:
        return self.native.columns.tolist()

    def series(self) -> Sequence[Any]:
        return [series for _, series in self.native.items()]

    def rows(self) -> Sequence[Sequence[Any]]:
        return self.native.to_numpy(dtype=object).tolist()

    @staticmethod
    def plain(series: Any) -> NDArray[Any] | None:
        is_numpy = isinstance(series.dtype, np.dtype) or series.dtype.name.startswith("Sparse")
        return series.to_numpy() if is_numpy else None

    @classmethod
    def read(cls, native: Any, owner: str) -> Vector:
        infer_dtype = dependencies.get_pandas().api.types.infer_dtype
        if native.dtype.kind == "O" and infer_dtype(native) in ("string", "categorical"):
            return cls.factorize(native, owner)
        return super().read(native, owner)

    @staticmethod
    def factorize(series: Any, owner: str) -> Coded:
        if series.dtype.name == "category":
            levels = read_cells(series.dtype.categories.tolist(), owner)
            return Coded(
                series.array.codes, levels, categorical=True, declared=True, ordered=series.dtype.ordered
            )
        codes, values = series.array.factorize()
        return Coded(codes, read_cells(values.tolist(), owner))


class PolarsFrame(Frame):
    def series(self) -> Sequence[Any]:
        return self.native.get_columns()

    def rows(self) -> Sequence[Sequence[Any]]:
        return self.native.rows()

    @staticmethod
    def plain(series: Any) -> NDArray[Any] | None:
        return series.to_numpy() if series.dtype.is_float() else None

    @staticmethod
    def factorize(series: Any, owner: str) -> Coded:
        polars = dependencies.get_polars()
        declared = series.dtype == polars.Enum
        categorical = declared or series.dtype == polars.Categorical
        values = series.dtype.categories if declared else series.drop_nulls().unique()
        if categorical or series.dtype == polars.String:
            codes = series.cast(polars.Enum(values.cast(polars.String))).to_physical()
        else:
            codes = series.replace_strict(values, np.arange(len(values)), default=None)
        positions = codes.cast(polars.Int32).fill_null(-1).to_numpy()
        return Coded(positions, read_cells(values.to_list(), owner), categorical, declared, ordered=declared)


class ArrowFrame(Frame):
    def names(self) -> list[Any]:
        return self.native.schema.names

    def series(self) -> Sequence[Any]:
        return self.native.columns

    def rows(self) -> Sequence[Sequence[Any]]:
        return list(zip(*[series.to_pylist() for series in self.native.columns], strict=True))

    @staticmethod
    def plain(series: Any) -> NDArray[Any] | None:
        return series.to_numpy() if dependencies.get_pyarrow().types.is_floating(series.type) else None

    @staticmethod
    def factorize(series: Any, owner: str) -> Coded:
        declared = dependencies.get_pyarrow().types.is_dictionary(series.type)
        encoded = series.dictionary_encode().combine_chunks()
        codes = encoded.indices.cast("int32").fill_null(-1).to_numpy()
        levels = read_cells(encoded.dictionary.to_pylist(), owner)
        return Coded(codes, levels, declared, declared, ordered=encoded.type.ordered)


def as_frame(table: Any) -> Frame | None:
    """Wrap a data frame; None if this is something else."""
    if dependencies.is_pandas_dataframe(table):
        return PandasFrame(table)
    if dependencies.is_polars_dataframe(table):
        return PolarsFrame(table)
    if dependencies.is_pyarrow_table(table):
        return ArrowFrame(table)
    if (arrow := dependencies.get_pyarrow()) and isinstance(table, arrow.RecordBatch):
        return ArrowFrame(arrow.table(table))
    other = nw.from_native(table, pass_through=True)
    if isinstance(other, nw.LazyFrame):
        raise TypeError("The table is lazy. Collect it into a data frame first.")
    return ArrowFrame(other.to_arrow()) if isinstance(other, nw.DataFrame) else None


def read_series(series: Any, owner: str) -> Vector | None:
    """Read a series that stands alone; None if this is something else."""
    if (pandas := dependencies.get_pandas()) and isinstance(
        series, pandas.Series | pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        return PandasFrame.read(series if isinstance(series, pandas.Series) else pandas.Series(series), owner)
    if dependencies.is_polars_series(series):
        return PolarsFrame.read(series, owner)
    if (arrow := dependencies.get_pyarrow()) and isinstance(series, arrow.Array | arrow.ChunkedArray):
        return ArrowFrame.read(arrow.chunked_array(series), owner)
    return None
