"""Any container of features, seen as a block of plain numbers and a few other columns."""

import itertools
import sys
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sparse

from .._compat.libraries import column_arrays, index_items
from .._limits import MAX_DENSE_CELLS

NUMBER_KINDS = "fiu"
_FEW_COLUMNS = 32


class Categorical(NamedTuple):
    """A column of categories; the code -1 is missing."""

    codes: np.ndarray
    categories: list[Any]
    is_ordered: bool = False
    is_declared: bool = True  # otherwise its categories are just the values that occur

    def take(self, rows: np.ndarray) -> "Categorical":
        codes = self.codes[rows]
        if self.is_declared:
            return self._replace(codes=codes)
        occurs = np.bincount(codes + 1, minlength=len(self.categories) + 1)[1:] > 0
        kept = [self.categories[code] for code in np.flatnonzero(occurs)]
        return self._replace(codes=np.append(occurs.cumsum() - 1, -1)[codes], categories=kept)


class Instants(NamedTuple):
    """A column of datetimes in UTC, that were shown in some time zone or in none."""

    values: np.ndarray
    zone: str | None

    def take(self, rows: np.ndarray) -> "Instants":
        return self._replace(values=self.values[rows])


Column = np.ndarray | Categorical | Instants


class Frame(NamedTuple):
    n_rows: int
    names: list[str] | None
    numbers: np.ndarray  # the columns of a numeric type, side by side
    number_places: np.ndarray
    others: dict[int, Column]  # by place
    labels: list[str] | None = None  # column labels that are not names, as text

    @property
    def n_columns(self) -> int:
        return len(self.number_places) + len(self.others)

    def title(self, place: int) -> str:
        return f"Column {self.names[place]!r}" if self.names else f"Column {place}"

    def column(self, place: int) -> Column:
        if place in self.others:
            return self.others[place]
        return self.numbers[:, np.searchsorted(self.number_places, place)]

    def take(self, rows: np.ndarray) -> "Frame":
        others = {place: column.take(rows) for place, column in self.others.items()}
        return self._replace(n_rows=len(rows), numbers=self.numbers[rows], others=others)


def read_frame(X: Any) -> Frame:
    pandas = sys.modules.get("pandas")
    if isinstance(X, Frame):
        return X
    if sparse.issparse(X):
        frame = _from_array(_densify(X))
    elif pandas is not None and isinstance(X, pandas.DataFrame):
        frame = _from_pandas(X)
    elif not isinstance(X, np.ndarray | list | tuple) and (table := _as_narwhals(X)) is not None:
        frame = _from_narwhals(table)
    else:
        frame = _from_array(_to_array(X))
    shape = (frame.n_rows, frame.n_columns)
    for count, noun in zip(shape, ("sample", "feature"), strict=True):
        if not count:
            raise ValueError(
                f"Found array with 0 {noun}(s) (shape={shape}) while a minimum of 1 is required."
            )
    return frame


def _densify(X: Any) -> np.ndarray:
    if np.prod(X.shape, dtype=float) > MAX_DENSE_CELLS:
        raise ValueError(
            f"The sparse X of shape {X.shape} would exceed the limit of {MAX_DENSE_CELLS:,} cells "
            "in dense form. Select features first, for example with SelectKBest."
        )
    return X.toarray()


def _to_array(X: Any) -> np.ndarray:
    if isinstance(X, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(X), None, np.asarray(X, dtype=object))  # type: ignore[call-overload]
    # Left to choose, NumPy would turn a list of numbers and strings into strings.
    array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if array.ndim == 1 and array.size and isinstance(array[0], list | tuple | np.ndarray):
        raise ValueError("The rows of X differ in length.")
    return array


def _from_array(array: np.ndarray) -> Frame:
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D table for X, got {array.ndim}D input. Reshape your data with "
            "reshape(-1, 1) if it is a single feature, or reshape(1, -1) if it is a single row."
        )
    places = np.arange(array.shape[1])
    if array.dtype.kind in NUMBER_KINDS:
        return Frame(len(array), None, array, places, {})
    others = {place: _plain_column(array[:, place]) for place in places.tolist()}
    return Frame(len(array), None, np.empty((len(array), 0)), places[:0], others)


def _plain_column(values: np.ndarray) -> Column:
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    return Instants(values, None) if values.dtype.kind == "M" else values


def _names(labels: list[Any]) -> list[str] | None:
    n_strings = sum(isinstance(label, str) for label in labels)
    if not n_strings:
        return None
    if n_strings < len(labels):
        raise ValueError(
            "Some column names of X are strings and some are not. Make them all strings: "
            "X.columns = X.columns.astype(str)."
        )
    if len(set(labels)) < len(labels):
        name = Counter(labels).most_common(1)[0][0]
        raise ValueError(f"The column name {name!r} is repeated in X. Give each column its own.")
    return labels


def _from_pandas(X: Any) -> Frame:
    given = index_items(X.columns)
    names = _names(given)
    labels = None if names else list(map(str, given))
    if _has_one_number_type(X):
        return _from_array(X.to_numpy())._replace(names=names, labels=labels)
    numbers: dict[int, np.ndarray] = {}
    others: dict[int, Column] = {}
    for place, array in enumerate(column_arrays(X)):
        # Beside floats, integers too large for a double would be merged unnoticed.
        if _is_number(array.dtype) and (array.dtype.kind == "f" or not _has_large(array)):
            numbers[place] = array
        else:
            others[place] = _pandas_column(array)
    block = np.array(list(numbers.values()), float).reshape(len(numbers), len(X)).T
    return Frame(len(X), names, block, np.array(list(numbers), np.intp), others, labels)


def _has_one_number_type(X: Any) -> bool:
    """``X.dtypes`` is slow to make, and pays only on a wide table."""
    dtypes = (array.dtype for array in itertools.islice(column_arrays(X), _FEW_COLUMNS))
    is_alike = _is_number(first := next(dtypes, None)) and all(x is first for x in dtypes)
    return is_alike and (X.shape[1] <= _FEW_COLUMNS or all(x is first for x in X.dtypes.tolist()))


def _is_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in NUMBER_KINDS


def _has_large(integers: np.ndarray) -> bool:
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0))) > 2**53


def _pandas_column(array: Any) -> Column:
    dtype = array.dtype
    if isinstance(array, np.ndarray):
        return _plain_column(array)
    if dtype.name == "category":
        categories = index_items(dtype.categories)
        return Categorical(array.codes, categories, bool(dtype.ordered))
    if hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type"):
        return _arrow_dictionary(array.__arrow_array__())
    if dtype.name.startswith("period"):
        return _pandas_column(array.to_timestamp())
    if dtype.kind == "M" and (zone := getattr(dtype, "tz", None)) is not None:
        return Instants(array.tz_convert(None).to_numpy(), str(zone))
    if isinstance(dtype, np.dtype):
        return _plain_column(array.to_numpy())
    if dtype.kind == "f":
        return np.asarray(array, float)
    return np.asarray(array.astype(object))


def _arrow_dictionary(chunks: Any) -> Column:
    return _pandas_column(chunks.to_pandas().array)


def _as_narwhals(X: Any) -> Any:
    import narwhals.stable.v2 as nw

    table = nw.from_native(X, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        raise ValueError("X is a lazy frame. Collect it first.")
    return table if isinstance(table, nw.DataFrame) else None


def _from_narwhals(table: Any) -> Frame:
    import narwhals.stable.v2 as nw

    is_float = np.array([dtype.is_float() for dtype in table.schema.values()], bool)
    places, names = np.flatnonzero(is_float), table.columns
    numbers = table[:, places.tolist()].to_numpy() if len(places) else np.empty((len(table), 0))
    others: dict[int, Column] = {}
    for place in np.flatnonzero(~is_float).tolist():
        series = table.get_column(names[place])
        if series.dtype == nw.Enum:
            code_of = {value: code for code, value in enumerate(series.dtype.categories)}
            codes = np.array([code_of.get(value, -1) for value in series.to_list()], np.intp)
            others[place] = Categorical(codes, list(code_of), is_ordered=True)
        elif series.dtype == nw.Categorical and table.implementation.is_pyarrow():
            others[place] = _arrow_dictionary(series.to_native())
        elif series.dtype == nw.Datetime and (zone := series.dtype.time_zone):
            in_utc = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
            others[place] = Instants(in_utc.to_numpy(), zone)
        elif series.dtype in (nw.Int128, nw.UInt128):  # which NumPy lacks
            others[place] = np.fromiter(series.to_list(), object, len(series))
        elif series.dtype.is_temporal() or (series.dtype.is_integer() and not series.null_count()):
            others[place] = _plain_column(series.to_numpy())
        else:
            others[place] = np.fromiter(series.to_list(), object, len(series))
    return Frame(len(table), names, numbers, places, others)
