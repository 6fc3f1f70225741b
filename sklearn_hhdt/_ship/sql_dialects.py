"""Where databases differ in what an export relies on. ``{x}`` stands for a column."""

from typing import NamedTuple

from .._limits import MAX_MYSQL_SUMMANDS, MAX_SQL_SUMMANDS, MAX_TERMS


class Dialect(NamedTuple):
    """Without a template, sqlglot writes a plain cast, or the dialect's function for a time."""

    number: str = ""  # a double; NULL for what is not a number
    text: str = ""  # which compares byte by byte
    padded_text: str = ""  # the same, if a column of fixed width needs more to keep its spaces
    seconds: str = ""  # since 1970
    duration: str = ""  # in seconds; by default the column holds them
    has_nan: bool = False  # which equals itself
    without_nan: str = ""  # if it does not
    infinity: str = ""  # without one, the largest double serves
    needs_exponent: bool = False  # or a literal would be read as a decimal
    ignores_case: bool = True  # in names, even quoted ones
    name_bytes: int | None = None  # past which a name is cut or refused
    # Clauses that keep a planner from pasting a subquery's expressions into each outer use.
    fence: tuple[tuple[str, int], ...] = ()
    max_summands: int = MAX_TERMS
    is_tested: bool = False


_EPOCH = "EXTRACT(EPOCH FROM {x})"
_POSTGRES_FAMILY = Dialect(seconds=_EPOCH, duration=_EPOCH, ignores_case=False, has_nan=True)

# SQLite keeps times as ISO text. Its functions round to milliseconds, and need a zone as +HH:MM.
_ZONED = (
    "CASE WHEN {x} GLOB '*:*[+-][0-9][0-9]' THEN {x} || ':00'"
    " WHEN {x} GLOB '*:*[+-][0-9][0-9][0-9][0-9]'"
    " THEN SUBSTR({x}, 1, LENGTH({x}) - 2) || ':' || SUBSTR({x}, -2)"
    " ELSE REPLACE({x}, ' UTC', '') END"
)
_SQLITE_SECONDS = (
    f"STRFTIME('%s', SUBSTR({_ZONED}, 1, 19) || LTRIM(SUBSTR({_ZONED}, 20), '.0123456789'))"
    " + CAST('0' || SUBSTR({x}, 20) AS REAL)"
)

DIALECTS = {
    "postgres": _POSTGRES_FAMILY._replace(
        text='CAST({x} AS TEXT) COLLATE "C"',
        padded_text='CASE WHEN {x} IS NOT NULL THEN CONCAT({x}) END COLLATE "C"',
        infinity="CAST('Infinity' AS DOUBLE PRECISION)",
        name_bytes=63,
        fence=(("offset", 0),),
        is_tested=True,
    ),
    "duckdb": _POSTGRES_FAMILY._replace(
        text='CAST({x} AS TEXT) COLLATE "C"',
        infinity="CAST('Infinity' AS DOUBLE)",
        needs_exponent=True,
        ignores_case=True,
        max_summands=MAX_SQL_SUMMANDS,
        is_tested=True,
    ),
    "sqlite": Dialect(
        # The comparison turns text into a number only if all of it is one.
        number="CASE WHEN CAST({x} AS NUMERIC) = {x} THEN CAST({x} AS REAL) END",
        text="CAST({x} AS TEXT) COLLATE BINARY",
        seconds=_SQLITE_SECONDS,
        infinity="9e999",
        max_summands=MAX_SQL_SUMMANDS,
        fence=(("limit", -1), ("offset", 0)),
        is_tested=True,
    ),
    "mysql": Dialect(
        # Text that is no number would count as 0.
        number="CASE WHEN {x} <> 0 OR {x} REGEXP '^ *[-+]?[.]?0' THEN CAST({x} AS DOUBLE) END",
        text="CAST(CONVERT({x} USING utf8mb4) AS BINARY)",
        seconds="TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {x}) / 1e6",
        needs_exponent=True,
        name_bytes=64,
        max_summands=MAX_MYSQL_SUMMANDS,
        fence=(("limit", 2**63 - 1),),
        is_tested=True,
    ),
    "materialize": _POSTGRES_FAMILY,
    "risingwave": _POSTGRES_FAMILY,
    "redshift": _POSTGRES_FAMILY._replace(ignores_case=True, name_bytes=127),
    "bigquery": Dialect(
        seconds="UNIX_MICROS(CAST({x} AS TIMESTAMP)) / 1e6",
        without_nan="IF(IS_NAN({x}), NULL, {x})",
    ),
    "snowflake": Dialect(
        seconds="DATE_PART(EPOCH_MICROSECOND, {x}) / 1e6", ignores_case=False, has_nan=True
    ),
    "tsql": Dialect(seconds="DATEDIFF_BIG(MICROSECOND, '1970-01-01', {x}) / 1e6", name_bytes=128),
    "oracle": Dialect(
        number="NANVL(TO_BINARY_DOUBLE({x}), NULL)",
        text="TO_CHAR({x})",
        ignores_case=False,
        name_bytes=128,
    ),
    "clickhouse": Dialect(without_nan="if(isNaN({x}), NULL, {x})", ignores_case=False),
    **dict.fromkeys(("spark", "spark2", "databricks"), Dialect(has_nan=True)),
    **dict.fromkeys(
        ("presto", "trino", "athena"), Dialect(without_nan="IF(IS_NAN({x}), NULL, {x})")
    ),
}
