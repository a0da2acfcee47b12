"""What the device that JAX runs on can take at once."""

from collections.abc import Callable
from typing import Any

import jax

ACCELERATOR_LANES = 64

_GIB = 2**30
_MOST_SCALE = 64


def current() -> Any:
    """Return the device that new computations go to."""
    chosen = jax.config.jax_default_device
    return jax.devices(chosen)[0] if chosen is None or isinstance(chosen, str) else chosen


def memory() -> int | None:
    """Return the bytes that JAX may use on an accelerator, or None on a CPU."""
    device = current()
    return None if device.platform == "cpu" else device.memory_stats()["bytes_limit"]


def lanes() -> int:
    """Return how many fits to run as one program. On a CPU, a thread for each is faster."""
    return 1 if memory() is None else ACCELERATOR_LANES


def block(on_a_cpu: int) -> int:
    """Grow a block that suits a CPU's cache by about the gibibytes of an accelerator's memory."""
    gibibytes = max((memory() or 0) // _GIB, 1)
    return on_a_cpu * min(2 ** (gibibytes.bit_length() - 1), _MOST_SCALE)


def mapped(function: Callable[[Any], Any], items: Any) -> Any:
    """Map inside a program: one item after another on a CPU, and all at once elsewhere."""
    return jax.lax.map(function, items) if memory() is None else jax.vmap(function)(items)
