"""Growing, pruning and predicting, on columns of numbers. It knows no frame, name or estimator."""
