"""The build of the grower that suits this processor. Every build grows the same trees."""

import os
from importlib.util import find_spec
from typing import TYPE_CHECKING

from numpy._core._multiarray_umath import __cpu_features__


def suits_avx2(package: str, module: str) -> bool:
    """Whether to use the AVX2 build of a kernel."""
    is_supported = all(map(__cpu_features__.get, ("AVX2", "BMI", "BMI2")))
    is_wanted = os.environ.get("FASTTREE_BASELINE") != "1"
    return is_supported and is_wanted and find_spec(f".{module}_avx2", package) is not None


if TYPE_CHECKING or not suits_avx2(__package__, "grower"):
    from .grower import *  # noqa: F403
else:
    from .grower_avx2 import *  # noqa: F403
