"""Deterministic frontiers: DEA, FDH, and the measures built on them."""
