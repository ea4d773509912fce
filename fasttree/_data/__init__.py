"""From frames, arrays and lists to the typed columns that the engine reads."""
