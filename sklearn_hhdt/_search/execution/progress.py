"""Telling the user how a search is going."""

import contextlib
import datetime
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

_MAX_LINES = 100
# Seconds of silence before a sign of life: the first, and the longest.
_FIRST_WAIT, _LONGEST_WAIT = 1.0, 30.0


class Progress:
    """Shows nothing. Its subclasses show each row of the history."""

    def __init__(self, max_time: float | None) -> None:
        self.n_generations = 0
        self.detail: Callable[[], str] = lambda: "preparing the folds"
        self._max_time, self._started, self._done = max_time, time.monotonic(), 0

    def report(self, row: dict[str, Any], size: str, is_last: bool) -> None:
        self._done, elapsed = row["generation"], row["elapsed_time"]
        self.n_generations = self._done if is_last else self.n_generations
        if self._done == 1:  # which also prepares the folds, and so says little of the others
            self._first = elapsed
        left = (elapsed - self._first) / max(self._done - 1, 1) * (self.n_generations - self._done)
        left = left if self._max_time is None else max(0, min(left, self._max_time - elapsed))
        self._line = f"generation {self._done}/{self.n_generations}  "
        self._line += f"best score {row['best_score']:.4f}  {size}"
        self._line += (
            "  every design is scored"
            if is_last
            else f"  time left {_clock(left)}" * (self._done > 1)
        )

    def _activity(self) -> str:
        elapsed = _clock(time.monotonic() - self._started)
        return f"working on generation {self._done + 1}  {self.detail()}  elapsed {elapsed}"

    def __rich__(self) -> str:
        return self._activity()


class _Lines(Progress):
    def __init__(self, max_time: float | None, shows_all: bool) -> None:
        super().__init__(max_time)
        self._shows_all, self._last_line = shows_all, time.monotonic()

    def report(self, row: dict[str, Any], size: str, is_last: bool) -> None:
        super().report(row, size, is_last)
        every = 1 if self._shows_all else -(-self.n_generations // _MAX_LINES)
        if self._done % every == 0 or self._done == self.n_generations:
            self._print(self._line)

    def show_life(self, ended: threading.Event) -> None:
        wait = _FIRST_WAIT
        while not ended.wait(wait):
            if time.monotonic() - self._last_line >= wait:
                self._print(self._activity())
                wait = min(2 * wait, _LONGEST_WAIT)

    def _print(self, line: str) -> None:
        self._last_line = time.monotonic()
        print(line, file=sys.stderr, flush=True)


class _Bar(Progress):
    def __init__(self, max_time: float | None, bar: Any) -> None:
        super().__init__(max_time)
        self._bar, self._task = bar, bar.add_task("starting", total=None)

    def report(self, row: dict[str, Any], size: str, is_last: bool) -> None:
        super().report(row, size, is_last)
        state = {"total": self.n_generations, "description": self._line}
        self._bar.update(self._task, completed=self._done, **state)


@contextlib.contextmanager
def open_progress(verbose: int, max_time: float | None) -> Iterator[Progress]:
    """A bar where one can be drawn, and lines elsewhere. Both show life within a generation."""
    if not verbose:
        yield Progress(max_time)
        return
    import rich.progress
    from rich.console import Console, Group
    from rich.live import Live

    console = Console(stderr=True)
    if console.is_terminal or console.is_jupyter:
        columns = rich.progress.BarColumn(20), rich.progress.TextColumn("{task.description}")
        bar = rich.progress.Progress(*columns, console=console)
        drawn = _Bar(max_time, bar)
        with Live(Group(bar, drawn), console=console) as live:
            yield drawn
            live.update(bar, refresh=True)
        return
    lines, ended = _Lines(max_time, verbose > 1), threading.Event()
    threading.Thread(target=lines.show_life, args=(ended,), daemon=True).start()
    try:
        yield lines
    finally:
        ended.set()


def _clock(seconds: float) -> datetime.timedelta:
    return datetime.timedelta(seconds=round(seconds))
