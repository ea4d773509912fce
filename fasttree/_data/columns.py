"""From a training table to its schema, which says what each column is, and to the engine's columns."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import NewLevels, as_level, describe, encode_cell, kind_of, list_kinds
from .encoded import count_rows
from .limits import MAX_COLUMNS, MAX_LEVELS, MAX_ROWS, check_limit
from .schema import Column, Level, Schema, plain_name
from .tables import as_array, as_matrix, column_names, find_frame, find_series
from .targets import check_lengths
from .vectors import Coded, Vector, as_coded, as_floats, check_distinct, fits_float64, may_round, read_array
from .weights import are_copies, read_weights

Floats = NDArray[np.floating]

FEW_LEVELS = 12  # a column with no more levels is never taken for an identifier


@dataclass(frozen=True, eq=False)
class Fit:
    """What a fit's weights and search mean for the levels of its columns."""

    counted: NDArray[np.bool_] | None = None  # the rows of positive weight, if some have none
    sample_weight: Any = None
    categorical_split: str = "multiway"

    def finds_identifier(self, coded: Coded, counts: NDArray[np.intp]) -> bool:
        """Apply `is_identifier` to a column, given the counted rows of each of its values."""
        if not is_identifier(census(counts), self.categorical_split, coded.ordered):
            return False
        weights = read_weights(self.sample_weight, len(coded.codes))
        if weights is None or not are_copies(weights):
            return True
        copies = coded.counts(self.counted, weights) * (counts > 0)
        return is_identifier(census(copies), self.categorical_split)


PLAIN_FIT = Fit()


def learn(X: Any, categorical_features: Any = "auto", fit: Fit = PLAIN_FIT) -> tuple[Schema, Any]:
    """Decide what each column of a training table is, and return the schema with the engine's `Columns`.

    Only the rows of positive weight give a column its levels.
    """
    frame = find_frame(X)
    table = as_matrix(X) if frame is None else frame.native
    _check_training_shape(table.shape, fit.counted)
    vectors: Iterable[Vector]
    if frame is None:
        schema = schema_of_numbers(table.shape[1])
        names = schema.names
        listed = listed_positions(categorical_features, names)
        if not isinstance(table, np.ndarray):
            if listed:
                raise ValueError("A sparse X holds numbers only. Make it dense to use categorical_features.")
            return schema, sparse_floats(table, names)
        if not listed and table.dtype.kind in "fiu" and not may_round(table):
            return schema, as_floats(table)
        vectors = _read_matrix(table, names)
    else:
        names = column_names(frame)
        listed = listed_positions(categorical_features, names)
        series = frame.series()
        if not listed and (matrix := frame.as_sparse(series)) is not None:
            schema = Schema(tuple(Column(name, "number") for name in names), named=True)
            return schema, sparse_floats(matrix, names)
        vectors = map(frame.read, series, map(describe, names))
    columns, arrays = zip(
        *[learn_column(names[at], vector, at in listed, fit) for at, vector in enumerate(vectors)],
        strict=True,
    )
    return Schema(columns, named=frame is not None), list(arrays)


def learn_categories(x: Any) -> tuple[int, Floats]:
    """Take one column, whatever it holds, as a category. Return the number of its levels, and its codes."""
    vector = find_series(x, "x")
    if vector is None:
        array = as_array(x)
        if array.ndim != 1:
            raise ValueError(f"x has shape {array.shape}. Pass one column, with a value for each row.")
        vector = read_array(array, "x")
    column, codes = learn_column("x", vector, listed=True)
    return max(1, len(column.levels)), codes


def column_values(columns: Any, position: int) -> Floats:
    """One of the engine's `Columns`, dense."""
    if isinstance(columns, list):
        return columns[position]
    return columns[:, position] if isinstance(columns, np.ndarray) else columns[:, [position]].toarray()[:, 0]


def rows_without_values(columns: Any, schema: Schema) -> NDArray[np.intp]:
    """The rows whose every value is missing."""
    rows = np.arange(count_rows(columns))
    for position, column in enumerate(schema.columns):
        if column.kind != "ignored" and len(rows):
            rows = rows[np.isnan(column_values(columns, position)[rows])]
    return rows


def _check_training_shape(shape: tuple[int, int], counted: NDArray[np.bool_] | None) -> None:
    for size, things in zip(shape, ("sample(s)", "feature(s)"), strict=True):
        if size == 0:
            raise ValueError(
                f"X has 0 {things} (shape={shape}) while a minimum of 1 is required. "
                "Pass a table with rows and columns."
            )
    check_limit(shape[0], MAX_ROWS, "X", "rows")
    check_limit(shape[1], MAX_COLUMNS, "X", "columns")
    if counted is not None:
        check_lengths(shape[0], len(counted))


@lru_cache(maxsize=4)
def schema_of_numbers(width: int) -> Schema:
    return Schema(tuple(Column(f"x{position}", "number") for position in range(width)), named=False)


def constant_column(n_rows: int) -> Floats:
    """An ignored column, which takes no memory."""
    return np.broadcast_to(np.float32(0), n_rows)


def _read_matrix(matrix: NDArray[Any], names: list[str | int]) -> Iterator[Vector]:
    return (read_array(values, describe(name)) for name, values in zip(names, matrix.T, strict=True))


def listed_positions(listed: Any, names: list[str | int]) -> set[int]:
    """The columns that `categorical_features` lists. A whole number is a name if a column has it."""
    if listed is None or (isinstance(listed, str) and listed in ("auto", "from_dtype")):
        return set()
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise TypeError(
            f'categorical_features must be "auto" or a list of names, positions or Booleans, not {listed!r}.'
        )
    entries = list(listed)
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        if len(entries) != len(names):
            raise ValueError(
                f"categorical_features is a mask of {len(entries)} entries, but X has {len(names)} columns. "
                "Give one entry for each column."
            )
        return {position for position, entry in enumerate(entries) if entry}
    position_of: dict[Any, int] = {
        position: position % len(names) for position in range(-len(names), len(names))
    }
    position_of.update((name, position) for position, name in enumerate(names))
    for entry in entries:
        if plain_name(entry) not in position_of:
            raise ValueError(
                f"categorical_features lists {entry!r}, which is not the name or position of a column "
                "of X. Correct it or remove it."
            )
    return {position_of[plain_name(entry)] for entry in entries}


def learn_column(
    name: str | int, vector: Vector, listed: bool, fit: Fit = PLAIN_FIT
) -> tuple[Column, Floats]:
    """Decide what one column is, and encode it. `listed` says whether it is in `categorical_features`."""
    owner = describe(name)
    if not listed and not isinstance(vector, Coded):
        floats = as_floats(vector)
        if may_round(vector):
            check_distinct(len(np.unique(vector)), floats, owner)
        return Column(name, "date" if vector.dtype.kind == "M" else "number"), floats

    coded = as_coded(vector, owner)
    types = coded.types - {NoneType}
    if types == {bool} and not coded.declared:
        column = Column(name, "category", (False, True), ordered=True)
        return column, encode_column(coded, column)
    if listed or coded.categorical or types <= {str}:
        return _learn_category(name, coded, listed, fit)
    return _learn_objects(name, coded)


def _learn_objects(name: str | int, coded: Coded) -> tuple[Column, Floats]:
    """Numbers or dates that came as objects."""
    known = {cell for cell in coded.cells if cell is not None}
    examples = {kind_of(cell): cell for cell in reversed(coded.cells) if cell is not None}
    if len(examples) > 1:
        raise TypeError(
            f"{describe(name)} mixes {list_kinds(examples)}. "
            "Convert it to one kind, or list it in categorical_features."
        )
    column = Column(name, "date" if "dates" in examples else "number")
    floats = encode_column(coded, column)
    if not fits_float64(floats):
        check_distinct(len(known), floats[~np.isnan(floats)], describe(name))
    return column, floats


def _learn_category(name: str | int, coded: Coded, listed: bool, fit: Fit) -> tuple[Column, Floats]:
    cells = coded.cells
    is_suspect = not listed and len(cells) > FEW_LEVELS
    if is_suspect and fit.counted is None and NoneType not in coded.types:  # a bound saves counting
        at_most = np.array([len(cells), len(cells), np.count_nonzero(coded.codes >= 0)])
        is_suspect = is_identifier(at_most, fit.categorical_split)
    if is_suspect or (fit.counted is not None and not coded.declared):
        counts = coded.counts(fit.counted)
        if NoneType in coded.types:
            counts[[cell is None for cell in cells]] = 0
        if is_suspect and fit.finds_identifier(coded, counts):
            return leave_out_identifier(name), constant_column(len(coded.codes))
        if not coded.declared:
            cells = coded.cells_held(counts)

    is_text = coded.types <= {str, NoneType}  # then no cell needs Python's slow attention
    found: list[Any] = cells if is_text else [None if cell is None else as_level(cell) for cell in cells]
    distinct = dict.fromkeys(found)
    distinct.pop(None, None)
    levels: list[Level] = list(distinct)
    if not levels:
        return Column(name, "ignored"), constant_column(len(coded.codes))
    check_limit(len(levels), MAX_LEVELS, describe(name), "levels")
    if not coded.declared:
        levels.sort(key=None if is_text else lambda level: (isinstance(level, str), level))
    column = Column(name, "category", tuple(levels), bool(coded.ordered))
    return column, coded.spread(map(column.codes.get, found, repeat(np.nan)), np.float32)


def census(counts: NDArray[Any]) -> NDArray[Any]:
    """From each level's count: the number of levels, of those that one row alone has, and of rows."""
    return np.array([np.count_nonzero(counts), np.count_nonzero(counts == 1), counts.sum()])


def is_identifier(numbers: NDArray[Any], categorical_split: str = "multiway", ordered: bool = False) -> bool:
    """Whether so many rows have a level of their own that the search would be misled, by a `census`.

    "auto" judges a column by the rows whose level repeats, so a tenth of them is enough for it.
    """
    if ordered and categorical_split != "multiway":  # it is cut like a number
        return False
    n_levels, n_single, n_rows = numbers.tolist()
    return n_levels > FEW_LEVELS and n_single > (0.9 if categorical_split == "auto" else 0.5) * n_rows


def leave_out_identifier(name: str | int) -> Column:
    warnings.warn(
        f"{describe(name)} looks like an identifier, as most rows have their own level, and is left out. "
        "List it in categorical_features to keep it, or convert it if its text is numbers or dates.",
        stacklevel=3,
    )
    return Column(name, "ignored")


def encode_column(vector: Vector, column: Column, new: NewLevels | None = None) -> Floats:
    """The numbers that the engine reads for the values of a fitted column."""
    if not isinstance(vector, Coded) and column.kind == ("date" if vector.dtype.kind == "M" else "number"):
        return as_floats(vector)
    coded = as_coded(vector, describe(column.name))
    numbers: list[Any] = list(map(column.codes.get, coded.cells))  # type: ignore[arg-type]
    if None in numbers:
        # A declared level that no row holds is neither refused nor new.
        cells = coded.cells_held(coded.counts()) if coded.declared else coded.cells
        numbers = [encode_cell(cell, column, new) for cell in cells]
    return coded.spread(numbers, np.float32 if column.kind == "category" else np.float64)


def sparse_floats(matrix: Any, names: list[str | int] | None = None) -> Any:
    """A compressed matrix of floats. Given the names, refuse a column whose values would merge."""
    if matrix.dtype.kind not in "fiub":
        raise ValueError(
            f"A sparse X must hold real numbers, not {matrix.dtype}. Convert it with astype(float)."
        )
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsr()
    if names is not None and may_round(matrix.data):
        by_column = matrix.tocsc()
        for name, values in zip(names, np.split(by_column.data, by_column.indptr[1:-1]), strict=True):
            check_distinct(len(np.unique(values)), as_floats(values), describe(name))
    floats = as_floats(matrix.data)
    if floats is matrix.data:
        return matrix
    return type(matrix)((floats, matrix.indices, matrix.indptr), matrix.shape)
