"""Convex technologies with random coefficients, for simulations with known truth."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hullfit.data.arrays import Floats

type Margin = Callable[[Floats, Floats], Floats]

_BISECTIONS = 60
_FARTHEST = 30.0


@dataclass(frozen=True)
class Technology:
    """The points (x, y) whose `margin`, which rises in x and falls in y, is not negative."""

    margin: Margin

    def distance(
        self, inputs: Floats, outputs: Floats, direction: tuple[float, float] = (1.0, 1.0)
    ) -> Floats:
        """Return the D that puts (x exp(-aD), y exp(bD)) on the frontier, for direction (a, b)."""
        shrink, grow = direction
        distance = np.zeros((len(inputs), 1))
        for step in _FARTHEST / 2.0 ** np.arange(1, _BISECTIONS):
            moved = inputs * np.exp(-shrink * distance), outputs * np.exp(grow * distance)
            distance += step * np.sign(self.margin(*moved))[:, None]
        return distance[:, 0]


def _coefficients(rng: np.random.Generator, count: int) -> Floats:
    return rng.dirichlet(np.full(count, 6.0))


def _paper(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Cobb-Douglas inputs and quadratic outputs: (A.1) of Tsionas and Zelenyuk."""
    alpha, beta = _coefficients(rng, inputs), _coefficients(rng, outputs)
    return Technology(lambda x, y: np.log(x) @ alpha - np.log(y**2 @ beta) / 2)


def _ces(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Give inputs an elasticity of substitution of 0.25, and returns to scale of 0.8."""
    alpha, beta = _coefficients(rng, inputs), _coefficients(rng, outputs)
    return Technology(lambda x, y: -0.8 / 3 * np.log(x**-3.0 @ alpha) - np.log(y**2 @ beta) / 2)


def _kinked(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Take the least of six ratios of linear forms: a polyhedral cone that is not separable."""
    alpha, beta = (rng.dirichlet(np.ones(count), size=6).T for count in (inputs, outputs))
    return Technology(lambda x, y: np.log((x @ alpha) / (y @ beta)).min(axis=1))


def _substitutes(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """One hyperplane through the origin."""
    alpha, beta = _coefficients(rng, inputs), _coefficients(rng, outputs)
    return Technology(lambda x, y: np.log((x @ alpha) / (y @ beta)))


def _nested(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Put the inputs in two nests, of close and of poor substitutes, with returns of 0.9."""
    alpha, beta = _coefficients(rng, inputs), _coefficients(rng, outputs)
    nests = np.array_split(rng.permutation(inputs), min(inputs, 2))
    inner, outer, bend = (0.7, -2.0), rng.uniform(-1, 0.4), rng.uniform(1.2, 3)

    def capacity(x: Floats) -> Floats:
        parts = [_mean(x[:, j], alpha[j], power) for j, power in zip(nests, inner, strict=False)]
        return _mean(np.column_stack(parts), np.array([alpha[j].sum() for j in nests]), outer)

    return Technology(lambda x, y: 0.9 * np.log(capacity(x)) - np.log(_mean(y, beta, bend)))


def _diewert(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Generalised Leontief inputs, Σ bᵢⱼ √(xᵢxⱼ), against the root of a quadratic in outputs."""
    pairs = rng.dirichlet(np.full(inputs**2, 0.5)).reshape(inputs, inputs)
    factors = np.vstack([np.diag(_coefficients(rng, outputs)), _coefficients(rng, outputs) / 2])
    return Technology(
        lambda x, y: (
            np.log((np.sqrt(x) @ pairs * np.sqrt(x)).sum(axis=1))
            - np.log(((y @ factors.T) ** 2).sum(axis=1) / (factors.sum(axis=1) ** 2).sum()) / 2
        )
    )


def _regimes(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Take the least of three Cobb-Douglas technologies, each with returns of its own."""
    alpha, beta = (rng.dirichlet(np.full(count, 3.0), size=3).T for count in (inputs, outputs))
    alpha *= rng.uniform(0.75, 1, size=3)
    return Technology(lambda x, y: (np.log(x) @ alpha - np.log(y**1.5 @ beta) / 1.5).min(axis=1))


def _fixed_cost(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Let returns to scale rise for small units, which bear a fixed cost, and fall for large."""
    alpha, beta = _coefficients(rng, inputs), _coefficients(rng, outputs)
    power, bend = rng.uniform(-1.5, 0.6), rng.uniform(1, 2.5)

    def needed(output: Floats) -> Floats:
        return 0.1 + 0.8 * output + 0.1 * output**2

    return Technology(lambda x, y: np.log(_mean(x, alpha, power) / needed(_mean(y, beta, bend))))


def _additive(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Give each variable a power of its own, so that the best mix changes with size."""
    alpha, beta = _coefficients(rng, inputs), _coefficients(rng, outputs)
    concave, convex = rng.uniform(0.4, 1, inputs), rng.uniform(1, 1.6, outputs)
    return Technology(lambda x, y: np.log((x**concave @ alpha) / (y**convex @ beta)))


def _joint(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Let each input serve its own mix of outputs, with congestion: Σ αⱼ (cⱼ′y)² / xⱼ ≤ α′x."""
    alpha, uses = _coefficients(rng, inputs), rng.dirichlet(np.ones(outputs), size=inputs).T
    return Technology(lambda x, y: np.log((x @ alpha) / (((y @ uses) ** 2 / x) @ alpha)) / 2)


def _facets(rng: np.random.Generator, inputs: int, outputs: int) -> Technology:
    """Bound a smooth technology by 20 of its tangent planes, as a DEA hull would look."""
    alpha, beta = 0.85 * _coefficients(rng, inputs), _coefficients(rng, outputs)
    x, y = np.split(np.exp(0.5 * rng.normal(size=(20, inputs + outputs))), [inputs], axis=1)
    x *= np.exp(rng.normal(size=(20, 1)))
    costs, prices = (alpha / x).T, (beta * y).T / np.sqrt(y**2 @ beta) / np.exp(np.log(x) @ alpha)
    return Technology(lambda x, y: np.log((0.15 + x @ costs) / (y @ prices)).min(axis=1))


def _mean(values: Floats, weights: Floats, power: float) -> Floats:
    return (values**power @ weights / weights.sum()) ** (1 / power)


TECHNOLOGIES = {
    "paper": _paper,
    "ces": _ces,
    "kinked": _kinked,
    "substitutes": _substitutes,
    "nested": _nested,
    "diewert": _diewert,
    "regimes": _regimes,
    "fixed_cost": _fixed_cost,
    "additive": _additive,
    "joint": _joint,
    "facets": _facets,
}
