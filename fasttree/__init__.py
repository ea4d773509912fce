"""Exact decision trees: ID3, C4.5 and CART."""
