"""Telling the user how a search is going."""

import contextlib
import datetime
import sys
from collections.abc import Callable, Iterator
from typing import Any

Report = Callable[[dict[str, Any]], None]

_MAX_LINES = 100


@contextlib.contextmanager
def open_progress(verbose: int, n_generations: int, max_time: float | None) -> Iterator[Report]:
    """Yield a function that shows a row of the history: as a bar if it can, else as a line."""
    if not verbose:
        yield lambda row: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    def describe(row: dict[str, Any]) -> str:
        done, elapsed = row["generation"], row["elapsed_time"]
        left = elapsed / done * (n_generations - done)
        left = left if max_time is None else max(0, min(left, max_time - elapsed))
        return (
            f"generation {done}/{n_generations}  best score {row['best_score']:.4f}  "
            f"size {row['best_n_nodes']:.1f}  time left {datetime.timedelta(seconds=round(left))}"
        )

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        every = 1 if verbose > 1 else -(-n_generations // _MAX_LINES)

        def print_line(row: dict[str, Any]) -> None:
            if row["generation"] % every == 0 or row["generation"] == n_generations:
                print(describe(row), file=sys.stderr, flush=True)

        yield print_line
        return
    with Progress(BarColumn(20), TextColumn("{task.description}"), console=console) as bar:
        task = bar.add_task("starting", total=n_generations)
        yield lambda row: bar.update(task, completed=row["generation"], description=describe(row))
