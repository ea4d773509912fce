"""A tree in words: its conditions, its text, its rules and its explanations."""
