"""The build of the kernel that suits this processor. Every build finds the same trees."""

from typing import TYPE_CHECKING

from .._grow.dispatch import Job

if TYPE_CHECKING or not Job.__module__.endswith("_avx2"):
    from .kernel import *  # noqa: F403
else:
    from .kernel_avx2 import *  # noqa: F403
