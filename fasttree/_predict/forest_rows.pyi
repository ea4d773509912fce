from .._data.encoded import Columns
from .steps import Steps

def copies_rows(steps: tuple[Steps, ...], columns: Columns, n_rows: int) -> bool: ...
