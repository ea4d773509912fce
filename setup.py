"""Compile each .pyx file of the package into an extension. docs/building.md explains the choices."""

import os
import sys
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

IS_CHECKED = os.environ.get("FASTTREE_CHECKED") == "1"
IS_X86_64 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
BUILD = "build/checked" if IS_CHECKED else "build"

# No fused multiply-adds: they would round differently from one processor to the next.
if sys.platform == "win32":
    FLAGS, AVX2_FLAGS, LANE_FLAGS, UNROLL_FLAGS = ["/O2", "/fp:precise"], ["/arch:AVX2"], [], []
else:
    FLAGS = [
        "-O3",
        "-g0",
        "-ffp-contract=off",
        "-fno-math-errno",
        "-fno-trapping-math",
        "-fno-strict-aliasing",
    ]
    AVX2_FLAGS = ["-mavx2", "-mbmi", "-mbmi2"]
    # gcc would unroll the optimal search's loops over 16 lanes, and then fail to vectorise them.
    LANE_FLAGS = ["--param=max-completely-peel-times=4"]
    # Many of the grower's loops over rows are so short that the loop itself would cost as much as its body.
    UNROLL_FLAGS = ["-funroll-loops", "--param=max-unroll-times=4", "--param=max-unrolled-insns=40"]

SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
# Python's own -fwrapv would hide overflows.
CHECKED_FLAGS = [*SANITIZERS, "-O1", "-g1", "-fno-wrapv"]
# These come after ours, and so can override them. CFLAGS comes before, and cannot.
LAST_FLAGS = os.environ.get("FASTTREE_CFLAGS", "").split()

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": IS_CHECKED,
    "initializedcheck": IS_CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "show_performance_hints": not IS_CHECKED,
}


class BuildFromCython(build_ext):
    """Runs Cython only when there is something to compile, and not for the metadata or the sdist."""

    def build_extensions(self) -> None:
        translations = cythonize(self.extensions, compiler_directives=DIRECTIVES, build_dir=BUILD)
        for original, translation in zip(self.extensions, translations, strict=True):
            original.sources = translation.sources
        super().build_extensions()


def is_avx2(source: Path) -> bool:
    return source.stem.endswith("_avx2")


def extension(source: Path) -> Extension:
    flags = FLAGS + AVX2_FLAGS * is_avx2(source) + LANE_FLAGS * ("_optimal" in source.parts)
    flags += UNROLL_FLAGS * ("_grow" in source.parts and not IS_CHECKED)
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[numpy.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION")],
        extra_compile_args=flags + CHECKED_FLAGS * IS_CHECKED + LAST_FLAGS,
        extra_link_args=SANITIZERS * IS_CHECKED,
    )


sources = [
    source
    for source in sorted(Path("fasttree").rglob("*.pyx"))
    if not is_avx2(source) or (IS_X86_64 and not IS_CHECKED)
]
setup(
    ext_modules=list(map(extension, sources)),
    cmdclass={"build_ext": BuildFromCython},
    options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}},
)
