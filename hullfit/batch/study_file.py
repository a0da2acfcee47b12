"""A batch as a TOML file describes it: the data, the grid of models, the fits and the cluster."""

import inspect
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from hullfit.batch.grid import model_grid
from hullfit.batch.many import fit_many
from hullfit.batch.slurm import Slurm
from hullfit.data.columns import as_names
from hullfit.data.data import Data
from hullfit.data.options import choose, require_choice
from hullfit.models import prior_text
from hullfit.models.neural_slacks import NeuralSlacks
from hullfit.models.slacks import TruncatedNormalSlacks
from hullfit.stochastic.frontiers import FRONTIERS
from hullfit.stochastic.model import Model
from hullfit.stochastic.run import checked_plan

_PROCESSES = {"truncated-normal": TruncatedNormalSlacks, "neural": NeuralSlacks}
_TABLES = ("data", "model", "slacks", "priors", "fit", "slurm")
_MODEL_KEYS = ("by", "frontier", "rts", "orientation", "panel", "piece_seed")


@dataclass(frozen=True)
class StudyFile:
    """A file's tables. Its paths start from its own folder."""

    path: Path
    directory: Path
    tables: Mapping[str, Mapping[str, Any]]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a study, and refuse keys that mean nothing."""
        try:
            content = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise ValueError(f"{path} is not valid TOML: {error}") from error
        _require_keys("the study", content, ("directory", *_TABLES))
        directory = path.parent / str(content.pop("directory", path.stem))
        for name, table in content.items():
            if not isinstance(table, dict):
                raise ValueError(f"{name} must be a table, under the heading [{name}].")
        own = ("seed", "lanes", "processes", "checkpoint_seconds")
        _require_keys("[fit]", content.get("fit", {}), (*own, *_parameters(checked_plan)))
        _require_keys("[model]", content.get("model", {}), _MODEL_KEYS)
        return cls(path, directory, content)

    @property
    def source(self) -> Path:
        """The file of data."""
        if "file" not in self.tables.get("data", {}):
            raise ValueError(f'{self.path} names no data. Under [data], add file = "...".')
        return self.path.parent / str(self.tables["data"]["file"])

    @property
    def slurm(self) -> Slurm | None:
        """The cluster to ask for, if any."""
        return _called(Slurm, "[slurm]", self.tables["slurm"]) if "slurm" in self.tables else None

    def models(self) -> dict[str, Model | ValueError]:
        """Read the data, and build the models."""
        source, options = self.source, dict(self.tables.get("model", {}))
        reading = {key: value for key, value in self.tables["data"].items() if key != "file"}
        by, context = as_names(options.pop("by", None)), as_names(reading.get("context"))
        named = (*context, reading.get("unit"), reading.get("period"))
        reading["context"] = [*context, *(name for name in by if name not in named)]
        data = _called(lambda **x: Data.read(source, **x), "[data]", reading, Data.read, skip=1)

        slacks = dict(self.tables.get("slacks", {}))
        implied = "neural" if set(context) - set(by) else "truncated-normal"
        process = choose("slack process", slacks.pop("process", implied), _PROCESSES)
        frontier = choose("frontier", options.pop("frontier", "hull"), FRONTIERS)
        if "piece_seed" in options and "piece_seed" not in _parameters(frontier):
            raise ValueError("piece_seed is an option of the hull. Leave it out for a translog.")
        priors = {name: _priors(x) for name, x in self.tables.get("priors", {}).items()}
        options["slacks"] = _called(process, "[slacks]", slacks)
        return model_grid(data, by, frontier=frontier, priors=priors, **options)

    def run(self, progress: bool) -> Any:
        """Fit what is left to do, and return the summary."""
        models, slurm, options = self.models(), self.slurm, self.tables.get("fit", {})
        if slurm is None:
            return fit_many(models, self.directory, progress=progress, **options)
        with slurm.client() as client:
            return fit_many(models, self.directory, client, progress=progress, **options)


def _priors(given: Any) -> Any:
    return list(map(_priors, given)) if isinstance(given, list) else prior_text.parse(given)


def _called(
    function: Callable[..., Any],
    table: str,
    given: Mapping[str, Any],
    like: Callable[..., Any] | None = None,
    skip: int = 0,
) -> Any:
    """Call with a table's keys, which must suit the parameters of the function or of its `like`."""
    parameters = dict(list(_parameters(like or function).items())[skip:])
    _require_keys(table, given, parameters)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in given:
            raise ValueError(f"{table} needs the key {name}.")
    return function(**given)


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def _require_keys(table: str, given: Mapping[str, Any], known: Collection[str]) -> None:
    for key in given:
        require_choice(f"key of {table}", key, known)
