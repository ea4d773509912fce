"""Optional dependencies, imported when a feature first needs them."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say how to install the extra that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}, which comes with fasttree's {extra!r} extra. "
            f'In the fasttree checkout, run: pip install ".[{extra}]"',
            name=error.name,
        ) from None
