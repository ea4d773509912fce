"""From rows and settings to a model. `fit.py` is the way in. Nothing here imports scikit-learn."""
