"""What rows tell of a fitted model: importances, partial dependence, quantiles and intervals."""
