"""Making a grown tree smaller: by cost-complexity, by cross-validation, or against validation rows."""
