"""Serialises the tracing of NumPyro models."""

import threading

# NumPyro keeps its effect handlers in one list for the whole process, so a model that runs in one
# thread would see the handlers of another. Hold this lock from entering a handler to leaving it.
HANDLER_LOCK = threading.RLock()
