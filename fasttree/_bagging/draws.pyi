from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

class Urn:
    def __init__(self, n_rows: int, weights: NDArray[np.float64] | None) -> None: ...
    def counts(
        self, seed: int, n_draws: int, poll: Callable[[], object] | None = None
    ) -> NDArray[np.float64]: ...

def set_aside(
    n_rows: int, weights: NDArray[np.float64] | None, seed: int, position: int
) -> NDArray[np.float64] | None: ...
