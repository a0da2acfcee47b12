"""Monte Carlo studies: simulated designs, the estimators to set side by side, and their errors."""
