"""Timings and long statistical runs. Run one with `python -m benchmarks.NAME`."""
