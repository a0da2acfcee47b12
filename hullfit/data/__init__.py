"""Observations: columns, labels, validation, files, bundled data and simulators."""
