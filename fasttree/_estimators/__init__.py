"""What the estimators share: scikit-learn's protocol around `_fitting`, and opening released pickles."""
