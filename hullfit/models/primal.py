"""The published form, (24) to (29): each unit against a compressed sum of the others."""

from typing import Any, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro.distributions import LogNormal
from scipy.linalg import null_space, orth

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.models.axes import CONSTANTS, Axes
from hullfit.models.hull import group_weights
from hullfit.models.priors import Parameter, Parameters

# Under a wide prior one column takes over, and a single random subsample sets every distance.
PRIMAL_PARAMETERS = {
    "weights": Parameter(
        LogNormal(0.0, 0.15),
        "weight of each column of Φ, relative to the first",
        lower=0,
        dimensions=("piece",),
        may_vanish=False,
    )
}

# The scale matrix of Σ's inverse-Wishart prior, as in (42).
_PRIOR_SQUARES = 1e-4


class PrimalTerms(NamedTuple):
    """`ratios` is units × columns of Φ × variables: each column's sum over the unit's quantity.

    `used` flags the first sᵢ columns, and `signs` makes a residual rise with slack.
    """

    ratios: Floats
    used: Floats
    shares: Floats
    pilot_distance: Floats
    signs: Floats

    def mixing(self, parameters: Parameters) -> Any:
        """Return each unit's γ, which sums to one over its own columns."""
        weights = self.used * group_weights(parameters["weights"])
        return weights / weights.sum(axis=1, keepdims=True)

    def residuals(self, parameters: Parameters) -> Any:
        """Return u + v of (25), in logs."""
        sums = (self.mixing(parameters)[..., None] * self.ratios).sum(axis=1)
        return -self.signs * sums.__array_namespace__().log(sums)

    def step(self, parameters: Parameters) -> Any:
        """Return the residuals' share-weighted sums, less those at equal weights."""
        return (self.shares * self.residuals(parameters)).sum(axis=1) - self.pilot_distance

    def doubt(self, parameters: Parameters) -> float:
        """Return zero, as the published form takes each unit's compression as given."""
        return 0.0

    def take(self, rows: Indices) -> Self:
        """Select some units."""
        return self._replace(**{name: getattr(self, name)[rows] for name in self._fields[:-1]})


class PrimalEquations(NamedTuple):
    """The Jacobian (23), and the residual's other d − 1 dimensions with Σ integrated out.

    Only units that are somebody's peer affect the determinant, so `peers` and `intensities` keep
    their rows alone. `deflation` removes the zero eigenvalue that variable returns give I − Λ.
    """

    terms: PrimalTerms
    contrasts: Floats
    means: Floats
    rows: Indices
    peers: Indices
    intensities: Floats
    deflation: Floats

    def padded(self, rows: Indices, present: Flags) -> Self:
        """Return these equations, which use the first observations alone."""
        return self

    def log_density(self, parameters: Parameters, error: Any, observed: Array) -> Array:
        """Return their log density given the distance, up to a constant."""
        distance = observed[: len(self.means)] + self.terms.step(parameters)
        parts = jnp.column_stack([distance, self.terms.residuals(parameters) @ self.contrasts])
        parts -= self.means @ (self.means.T @ parts)
        root = jnp.linalg.cholesky(parts.T @ parts + _PRIOR_SQUARES * jnp.eye(parts.shape[1]))
        others = -(len(parts) - self.means.shape[1]) * jnp.log(jnp.diag(root)[1:]).sum()

        weights = self.terms.mixing(parameters)[self.rows, :, None] * self.intensities
        own = jnp.arange(len(self.rows))[:, None, None]
        matrix = (jnp.eye(len(self.rows)) + self.deflation).at[own, self.peers].add(-weights)
        return others + parts.shape[1] * jnp.linalg.slogdet(matrix)[1]


class Compression(NamedTuple):
    """Each unit's Φᵢ, as `peers` and `intensities` of units × columns × peers, with ϕᵢ and sᵢ.

    Having no frontier away from the data, it offers each unit's tangent, from its `value_shares`.
    """

    axes: Axes
    peers: Indices
    intensities: Floats
    phi: Floats
    sizes: Indices
    value_shares: Floats

    @property
    def coordinates(self) -> dict[str, Any]:
        """The labels of the parameters' dimension."""
        return {"piece": np.arange(1, self.peers.shape[1])}

    @property
    def guess(self) -> Parameters:
        """Equal weights."""
        return {"weights": np.ones(self.peers.shape[1] - 1)}

    def drawn(self, parameters: Parameters) -> Self:
        """Return the tangents, which the weights do not change."""
        return self

    def shares(self, frontier: Floats) -> Floats:
        """Return the fitted units' value shares."""
        return np.pad(self.value_shares, ((0, 0), (0, CONSTANTS)))

    def distance(self, points: Floats) -> Floats:
        """Return one point a fitted unit's distance from a plane parallel to its tangent."""
        shares = self.shares(points)
        with np.errstate(divide="ignore", invalid="ignore"):
            return (shares * np.log(points)) @ self.axes.signs / (shares @ self.axes.moving)

    def terms(self, quantities: Floats) -> PrimalTerms:
        """Return what the model needs of the fitted units."""
        sums = (self.intensities[..., None] * quantities[self.peers]).sum(axis=2)
        used = (np.arange(sums.shape[1]) < self.sizes[:, None]).astype(float)
        zeros, signs = np.zeros(len(sums)), self.axes.signs[:-CONSTANTS]
        terms = PrimalTerms(sums / quantities[:, None], used, self.value_shares, zeros, signs)
        return terms._replace(pilot_distance=terms.step(self.guess))

    def equations(self, terms: PrimalTerms, shifters: Floats) -> PrimalEquations:
        """Return the rest of the posterior (27). The shifters may move the residuals' contrasts."""
        intensities = self.intensities * terms.used[..., None]
        rows = np.unique(self.peers[intensities > 0])
        peers = np.minimum(np.searchsorted(rows, self.peers[rows]), len(rows) - 1)
        return PrimalEquations(
            terms,
            null_space(np.ones((1, len(terms.signs)))),
            orth(np.column_stack([np.ones(len(shifters)), shifters])),
            rows,
            peers,
            intensities[rows],
            np.array(self.axes.usable[-CONSTANTS:].all() / len(rows)),
        )
