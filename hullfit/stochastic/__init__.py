"""Bayesian models as users meet them: labelled specifications, fits and saved files."""
