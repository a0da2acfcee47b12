"""Running compiled programs on all cores, in float64."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax

from hullfit.splitting import CORES

# Halves the time to compile these small programs, and leaves their speed as it is.
QUICK_COMPILATION: dict[str, Any] = {"xla_backend_optimization_level": 1}
# Otherwise XLA leaves half of an AVX-512 register idle.
WIDE_VECTORS: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}


def in_threads[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Map over the cores in float64 on the caller's device, and return NumPy arrays.

    Even one item gets a new thread, where no transformation of the caller's can trace it.
    """
    device = jax.config.jax_default_device

    def call(item: T) -> R:
        with jax.enable_x64(True), jax.default_device(device):
            return jax.device_get(function(item))

    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(call, items))
