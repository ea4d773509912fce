"""The search for the best tree of a size. docs/optimal-search.md gives the method."""
