"""A batched simplex for linear programmes that share a matrix, with certified answers."""
