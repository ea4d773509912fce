"""The bar that follows a long call under `verbose`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Progress = Callable[[float], None] | None  # takes the share of the work that is done


def progress_bar(verbose: bool, title: str) -> AbstractContextManager[Progress]:
    return _shown_bar(title) if verbose else nullcontext()


@contextmanager
def _shown_bar(title: str) -> Iterator[Progress]:
    from tqdm import tqdm

    with tqdm(total=1.0, desc=title, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def advance(done: float) -> None:
            bar.update(max(0.0, min(done, 1.0) - bar.n))

        yield advance
        advance(1.0)
