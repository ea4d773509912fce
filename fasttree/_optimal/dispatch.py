"""The build of the kernel that suits this processor. Every build finds the same trees."""

from typing import TYPE_CHECKING

from .._grow.dispatch import suits_avx2

if TYPE_CHECKING or not suits_avx2(__package__, "kernel"):
    from .kernel import *  # noqa: F403
else:
    from .kernel_avx2 import *  # noqa: F403
