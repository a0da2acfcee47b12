"""The frontiers that a model can have, and opening a saved fit of any of them."""

from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from hullfit.data import validation
from hullfit.data.arrays import Floats
from hullfit.data.data import Data
from hullfit.data.options import RETURNS_TO_SCALE, require_choice, require_seed
from hullfit.models import prior_text
from hullfit.models.distance_model import Terms
from hullfit.models.hull import HULL_PARAMETERS, Hull
from hullfit.models.neural_slacks import NeuralSlacks
from hullfit.models.primal import PRIMAL_PARAMETERS, Compression
from hullfit.models.priors import Parameter, Prior
from hullfit.models.slacks import TruncatedNormalSlacks
from hullfit.models.translog import TRANSLOG_PARAMETERS, Translog, positions
from hullfit.stochastic import compression, storage
from hullfit.stochastic.design import Slacks
from hullfit.stochastic.fit import Fit
from hullfit.stochastic.model import Model
from hullfit.stochastic.run import Run
from hullfit.stochastic.search import choose_hull


class StochasticHull(Model):
    """A convex frontier, from which slack and noise in each input and output move every unit.

    `rts` is "crs", "vrs", "nirs" or "ndrs". `orientation` is "input", "output" or "both": the
    variables that move towards the frontier and carry slack. `slacks` is `TruncatedNormalSlacks`,
    the default, or `NeuralSlacks`. `priors` maps parameters to NumPyro distributions, or to
    numbers that hold them fixed; printing the model lists them. Where the data have periods, the
    frontier shifts with them and a unit's errors persist, unless `panel` is false. `piece_seed`
    seeds the random pieces of the frontier, so models with the same determinants share them.

    `form="primal"` is the model as Tsionas and Zelenyuk published it, for replication. It is less
    accurate, and takes at most 500 observations, all positive and with every variable moving.
    """

    title = "Stochastic hull"

    def __init__(
        self,
        data: Data,
        *,
        rts: str = "vrs",
        orientation: str = "both",
        slacks: Slacks | None = None,
        priors: Mapping[str, Prior] | None = None,
        panel: bool = True,
        piece_seed: int = 0,
        form: str = "dual",
    ) -> None:
        require_seed(piece_seed, "piece_seed")
        require_choice("form", form, ("dual", "primal"))
        self._piece_seed, self._is_primal = int(piece_seed), form == "primal"
        super().__init__(
            data, rts=rts, orientation=orientation, slacks=slacks, priors=priors, panel=panel
        )

        if self._is_primal:
            compression.require_suitable(data, data.moving(orientation))

    @property
    def form(self) -> str:
        """What is compressed: shadow prices in the "dual", intensities in the "primal"."""
        return "primal" if self._is_primal else "dual"

    @property
    def specification(self) -> dict[str, Any]:
        """Every choice but the data, in JSON types."""
        return super().specification | {"piece_seed": self._piece_seed, "form": self.form}

    @property
    def assumptions(self) -> dict[str, str]:
        """The data's roles and the model's options, in words."""
        return super().assumptions | ({"form": "primal, as published"} if self._is_primal else {})

    def quantities_to_score(self, data: Data) -> Floats:
        """Return the quantities of units to measure against the frontier."""
        if self._is_primal:
            raise ValueError(
                "The primal form has peers for its own units, but no frontier to measure others "
                "against. Use the default form."
            )
        return super().quantities_to_score(data)

    def _build_terms(self) -> Terms:
        terms = super()._build_terms()
        if not isinstance(self.pilot, Compression):
            return terms
        system = self.pilot.equations(self.placement.terms, self.design.sample.shifters)  # type: ignore[arg-type]
        process = terms.process._replace(is_anchored=True)
        return terms._replace(process=process, equations=terms.equations | {"system": system})

    @property
    def _frontier_parameters(self) -> dict[str, Parameter]:
        return PRIMAL_PARAMETERS if self._is_primal else HULL_PARAMETERS

    def _choose_pilot(self) -> Hull | Compression:
        axes, seed = self.design.axes, self._piece_seed
        if self._is_primal:
            return compression.choose_compression(self.data, axes, RETURNS_TO_SCALE[self.rts], seed)
        return choose_hull(self.design.sample, axes, seed)


class TranslogFrontier(Model):
    """A translog distance function in place of the hull, after Kumbhakar and Tsionas (2021).

    It need not be convex or monotone. `rts` is "vrs" or "crs", quantities must be positive, and
    the other options are those of `StochasticHull`.
    """

    title = "Translog frontier"

    def checked_quantities(self, data: Data) -> Any:
        """Return quantities in the order of the fitted data. None may be zero."""
        quantities = super().checked_quantities(data)
        validation.require_positive(quantities, "A translog frontier")
        return quantities

    @property
    def _frontier_parameters(self) -> dict[str, Parameter]:
        require_choice("rts of a translog", self.rts, ("vrs", "crs"))
        return TRANSLOG_PARAMETERS

    @property
    def _frontier_size(self) -> int:
        ratios = positions(self.design.axes).shape[1]
        return (ratios + 1) * (ratios + 2) // 2

    def _choose_pilot(self) -> Translog:
        return Translog.fitted(self.design.points, self.design.axes, self.design.sample.shifters)


FRONTIERS: dict[str, Callable[..., Model]] = {
    "hull": StochasticHull,
    "translog": TranslogFrontier,
    "primal": partial(StochasticHull, form="primal"),
}
_MODELS = {kind.__name__: kind for kind in (StochasticHull, TranslogFrontier)}
_PROCESSES = {kind.__name__: kind for kind in (TruncatedNormalSlacks, NeuralSlacks)}


def load(path: str | PathLike[str]) -> Fit:
    """Open a fit that `Fit.save` wrote. Nothing is sampled again, and no code in the file runs."""
    saved = storage.read(Path(path))
    options = dict(saved.specification)
    slacks = dict(options["slacks"])
    options["slacks"] = _PROCESSES[slacks.pop("process")](**slacks)
    options["priors"] = {name: prior_text.from_record(x) for name, x in options["priors"].items()}
    model = _MODELS[options.pop("model")](saved.data, **options)
    model.pilot = saved.pilot
    return Fit(model, Run(**saved.run), saved.idata, saved.estimates)
