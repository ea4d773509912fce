import numpy as np
from numpy.typing import NDArray

from .._predict.predictor import Predictor

class TreeErrors:
    def __init__(
        self,
        predictors: list[Predictor],
        in_bag: NDArray[np.uint8],
        targets: NDArray[np.float64],
        sizes: NDArray[np.int64],
        unit: float,
    ) -> None: ...
    def of_rows(
        self, rows: NDArray[np.intp], leaves: NDArray[np.intp]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]: ...
