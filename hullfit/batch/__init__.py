"""Many fits at once: here or on a Dask cluster, each into a file of its own."""
