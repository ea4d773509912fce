# cython: infer_types=True
"""The grower again, which setup.py compiles for processors that have AVX2 and BMI2."""

include "grower.pyx"
