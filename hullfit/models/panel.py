"""Errors that persist within a unit.

Slack and noise each have a part that follows one first-order autoregression, and a part that is
new in each period. A Kalman filter that also carries third cumulants gives each observation's law
given the unit's earlier ones, so no latent variable is sampled.
"""

from typing import Any, ClassVar, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro.distributions import Beta, Distribution, Normal, constraints

from hullfit.data.arrays import Floats, Indices
from hullfit.models.error import Error, Marginal, Reading
from hullfit.models.priors import Parameter, Parameters
from hullfit.splitting import padded_rows

CHANGE_PARAMETERS = {
    "technical_change": Parameter(
        Normal(0.0, 0.1),
        "outward move of the frontier since the period before, in logs",
        dimensions=("period",),
    )
}
PERSISTENCE_PARAMETERS = {
    "persistent_share": Parameter(
        Beta(0.5, 1.0), "share of the distance's variance that persists within a unit", 0, 1
    ),
    "persistence": Parameter(
        Beta(2.0, 0.5), "correlation of that part from one period to the next", 0, 1, (), False
    ),
    "persistence_tilt": Parameter(
        Normal(5.0, 2.5), "log odds ratio that persistent variance is slack, not noise"
    ),
}
# Two equal, independent slacks have √2 times the mean of one slack with their total variance.
TWO_PART_PARAMETERS = {
    "two_part_excess": Parameter(
        0.41, "relative rise in mean slack where half of its variance persists", 0, 1
    ),
}

# A surprise counts for at most this many standard deviations in the next prediction.
_MOST_SURPRISE = 4.0
_TINY = 1e-30


class Histories(NamedTuple):
    """Observations laid out as visits × units. Cells past a unit's last visit repeat row 0."""

    rows: Indices
    present: Floats
    gaps: Floats
    cells: Indices

    @classmethod
    def of(cls, units: Indices, periods: Indices) -> Self:
        """Lay out observations by the codes of their units and the numbers of their periods."""
        order = np.lexsort((periods, units))
        _, first, columns = np.unique(units[order], return_index=True, return_inverse=True)
        visits = np.arange(len(order)) - first[columns]
        rows, present = np.zeros((2, visits.max() + 1, len(first)), int)
        rows[visits, columns], present[visits, columns] = order, 1
        gaps = np.maximum(np.diff(periods[rows], axis=0, append=0), 1)
        cells = (visits * len(first) + columns)[np.argsort(order)]
        return cls(rows, present.astype(float), gaps.astype(float), cells)

    def padded(self, rows: Indices) -> "Histories":
        """Lay out a sample that goes on with repeats of its rows, and repeat units likewise."""
        units = padded_rows(self.rows.shape[1])
        visits, columns = np.divmod(self.cells[rows], self.rows.shape[1])
        cells = visits * len(units) + columns
        return Histories(self.rows[:, units], self.present[:, units], self.gaps[:, units], cells)


class _Parts(NamedTuple):
    """Each observation's load on its unit's standardised state, and what is new in its period."""

    load: Any
    state_cube: Any
    new_variance: Any
    new_cube: Any


class _State(NamedTuple):
    """The prediction of a unit's state, with the variance and cubed scale of its error."""

    mean: Any
    variance: Any
    cube: Any


class PanelError(Distribution):
    """Errors that are correlated within units. Densities are given the unit's earlier periods."""

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.real

    def __init__(self, error: Error, histories: Histories, parameters: Parameters) -> None:
        self.error, self.histories, self.persistence = error, histories, parameters["persistence"]
        self.slack_share, self.noise_share = _persistent_shares(parameters)
        super().__init__(error.batch_shape)

    def log_prob(self, value: Array) -> Array:
        """Return each observation's log density, given its unit's earlier ones."""
        centred, parts = value - self.error.loc, self._parts
        before = self._predictions(centred)
        return self._marginal(parts, before).log_prob(centred - parts.load * before.mean)

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        """Draw each unit's periods in order."""
        if sample_shape:
            keys = jax.random.split(key, sample_shape[0])
            return jax.vmap(lambda k: self.sample(k, sample_shape[1:]))(keys)

        def visit(state: _State, step: tuple[Any, ...]) -> tuple[_State, Array]:
            parts, decay, key = step
            surprise = self._marginal(parts, state).sample(key, decay.shape)
            centred = parts.load * state.mean + surprise
            return _decayed(_updated(state, parts, centred, 1.0), parts, decay), centred

        parts, decay = self._laid_out(self._parts), self.persistence**self.histories.gaps
        steps = (parts, decay, jax.random.split(key, len(decay)))
        return self.error.loc + self._listed(jax.lax.scan(visit, _start(parts), steps)[1])

    def elsewhere(self, value: Array) -> Reading:
        """Return what its unit's other periods say of each observation's inefficiency."""
        centred, load = value - self.error.loc, self._parts.load
        before, after = self._predictions(centred), self._predictions(centred, reverse=True)
        # They measure the state, which is a known mix of slack and noise plus a remainder.
        precision = (1 / before.variance + 1 / after.variance - 2) / load**2
        weighted = (before.mean / before.variance + after.mean / after.variance) / load
        remainder = self.slack_share * (1 - self.slack_share) * self.error.slack_variance
        remainder += self.noise_share * (1 - self.noise_share) * self.error.noise_variance
        contrast = self.slack_share - self.noise_share
        weight = contrast / (1 + precision * remainder)
        return Reading(
            weight * contrast * precision,
            weight * (weighted - precision * self.noise_share * centred),
        )

    @property
    def _parts(self) -> _Parts:
        slack, marginal = self.error.slack_variance, self.error.marginal
        lasting = self.slack_share * slack + self.noise_share * (marginal.variance - slack) + _TINY
        load = jnp.sqrt(lasting)
        return _Parts(
            load,
            marginal.cubed_scale * self.slack_share**1.5 / (lasting * load),
            marginal.variance - lasting,
            marginal.cubed_scale * (1 - self.slack_share) ** 1.5,
        )

    def _marginal(self, parts: _Parts, state: _State) -> Marginal:
        return self.error.marginal._replace(
            variance=parts.load**2 * state.variance + parts.new_variance,
            cubed_scale=jnp.maximum(parts.load**3 * state.cube + parts.new_cube, 0.0),
        )

    def _predictions(self, centred: Array, reverse: bool = False) -> _State:
        """Predict each observation's state from its unit's earlier ones, or from its later ones."""

        def visit(state: _State, step: tuple[Any, ...]) -> tuple[_State, _State]:
            parts, centred, present, decay = step
            return _decayed(_updated(state, parts, centred, present), parts, decay), state

        parts, gaps = self._laid_out(self._parts), self.histories.gaps
        decay = jnp.exp(jnp.log(self.persistence) * (jnp.roll(gaps, 1, 0) if reverse else gaps))
        steps = (parts, self._laid_out(centred), self.histories.present, decay)
        return self._listed(jax.lax.scan(visit, _start(parts), steps, reverse=reverse)[1])

    def _laid_out[T](self, values: T) -> T:
        return jax.tree.map(lambda x: x[self.histories.rows], values)

    def _listed[T](self, values: T) -> T:
        return jax.tree.map(lambda x: x.ravel()[self.histories.cells], values)


def _start(parts: _Parts) -> _State:
    cube = parts.state_cube[0]
    return _State(jnp.zeros_like(cube), jnp.ones_like(cube), cube)


def _updated(state: _State, parts: _Parts, centred: Array, present: Any) -> _State:
    variance = parts.load**2 * state.variance + parts.new_variance
    gain, surprise = (
        present * parts.load * state.variance / variance,
        centred - parts.load * state.mean,
    )
    surprise /= jnp.sqrt(jnp.sqrt(1 + (surprise**2 / variance / _MOST_SURPRISE**2) ** 2))
    kept = 1 - gain * parts.load
    cube = kept**3 * state.cube - gain**3 * parts.new_cube
    return _State(state.mean + gain * surprise, kept * state.variance, cube)


def _decayed(state: _State, parts: _Parts, decay: Array) -> _State:
    fresh = 1 - decay**2
    cube = decay**3 * state.cube + fresh * jnp.sqrt(fresh + _TINY) * parts.state_cube
    return _State(decay * state.mean, decay**2 * state.variance + fresh, cube)


def compute_level_factor(parameters: Parameters) -> Array | None:
    """Return the mean of a persistent plus a transient slack, over that of one with their variance.

    It is 1 + two_part_excess × 4 s (1 − s), where s is the share of slack's variance that persists.
    """
    if "two_part_excess" not in parameters:
        return None
    share, _ = _persistent_shares(parameters)
    return 1 + parameters["two_part_excess"] * 4 * share * (1 - share)


def _persistent_shares(parameters: Parameters) -> tuple[Array, Array]:
    """Return the shares of slack's and of noise's variance that persist.

    They fill a two-by-two table from its margins, which the data separate well, and its odds ratio.
    """
    persistent, slack = parameters["persistent_share"], parameters.get("inefficiency_share", 0.0)

    def share_within(margin: Array, odds: Array) -> Array:
        middle = 1 + (odds - 1) * (margin + persistent)
        root = jnp.sqrt(middle**2 - 4 * odds * (odds - 1) * margin * persistent)
        return jnp.minimum(2 * odds * persistent / (middle + root), 1.0)

    odds = jnp.exp(parameters["persistence_tilt"])
    return share_within(slack, odds), share_within(1 - slack, 1 / odds)
