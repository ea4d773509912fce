"""The same kernel, which setup.py compiles with AVX2."""

include "kernel.pyx"
