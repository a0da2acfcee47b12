"""NumPyro models and the geometry under them. Nothing here samples a posterior."""
