"""Threads, the progress bar and options: what every call into C++ sets up."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from popgeom import _core
from popgeom._base.mapped import watching_inputs

# True: a bar, if standard error is a terminal. A function is called with the share done.
Progress = bool | Callable[[float], object] | None
NativeOptions = TypeVar("NativeOptions")

_SECONDS_BEFORE_BAR = 1.0
_SHARE_BEFORE_TIME_LEFT = 0.02
_WORDS = {("rank", "auto"): None, ("samples_per_class", "all"): _core.all_samples}
_threads = ContextVar[int | None]("threads", default=None)


@contextmanager
def progress_reporter(progress: Progress, description: str) -> Iterator[Callable[[float], object]]:
    """A function to call with the share done. Quick work shows no bar."""
    if callable(progress):
        yield progress
        return
    wanted = bool(progress) and sys.stderr.isatty()
    start = time.monotonic()
    update: Callable[[float], object] | None = None
    with ExitStack() as cleanup:

        def report(done: float) -> None:
            nonlocal update
            if update is None and wanted and time.monotonic() - start > _SECONDS_BEFORE_BAR:
                update = cleanup.enter_context(_bar(description, start))
            if update is not None:
                update(done)

        yield report


@contextmanager
def _bar(description: str, start: float) -> Iterator[Callable[[float], object]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bar

    # Rich's own last column goes by the last 30 seconds, and so jumps between stages.
    columns = *Bar.get_default_columns()[:-1], "{task.fields[left]}"
    with Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=1, left="")
        yield lambda done: bar.update(
            task, completed=done, left=time_left(time.monotonic() - start, done)
        )


def time_left(elapsed: float, done: float) -> str:
    """In words, and none until enough is done to tell."""
    if done < _SHARE_BEFORE_TIME_LEFT:
        return ""
    seconds = elapsed * (1 - done) / done
    return f"about {seconds / 60:.0f} min left" if seconds >= 90 else f"about {seconds:.0f} s left"


@contextmanager
def job(threads: int | None, progress: Progress, description: str) -> Iterator[_core.Job]:
    """Threads for one call, which fails if a mapped input changes meanwhile.

    With `threads` None, a job inside another takes as many as that one.
    """
    with (
        watching_inputs(),
        progress_reporter(progress, description) as report,
        # A traceback can keep the job alive, so it is closed outright.
        closing(_core.Job(threads or _threads.get() or 0, report)) as work,
    ):
        outer = _threads.set(work.threads)
        try:
            yield work
        finally:
            _threads.reset(outer)


def threads_in_use() -> int:
    """The threads of the job that the caller runs in. Outside any, one exceeds nobody's limit."""
    return _threads.get() or 1


def fill(options: NativeOptions, **values: Any) -> NativeOptions:
    """Sets fields of a C++ options struct, which holds the defaults and checks the ranges."""
    for name, value in values.items():
        if not hasattr(options, name):
            raise TypeError(f"there is no option {name}")
        try:
            setattr(
                options, name, _WORDS.get((name, value), value) if isinstance(value, str) else value
            )
        except TypeError:
            raise ValueError(f"{name} cannot be {value!r}") from None
    return options
