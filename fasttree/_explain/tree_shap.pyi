import numpy as np
from numpy.typing import NDArray

from .._engine.answers import Answers
from .._engine.nodes import Nodes

class Explainer:
    def __init__(
        self,
        nodes: Nodes,
        answers: Answers,
        n_columns: int,
        points: NDArray[np.float64],
        weights: NDArray[np.float64],
    ) -> None: ...
    def explain(self, rows: NDArray[np.float64], values: NDArray[np.float64]) -> None: ...
