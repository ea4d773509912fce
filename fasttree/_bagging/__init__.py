"""Growing a forest: each tree's sample, the threads that take whole trees, and what rows out of bag tell."""
