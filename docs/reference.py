"""Write reference.md from the docstrings. Usage: python docs/reference.py."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import hullfit as hf

PAGE = Path(__file__).with_suffix(".md")

_RESULTS = {
    "stochastic.model:Model": "fit priors prior_predictive numpyro_model",
    "frontiers.result:Scores": None,
    "frontiers.result:Result": None,
    "frontiers.result:DistanceResult": None,
    "frontiers.radial:RadialResult": None,
    "directions.distance:DirectionalResult": None,
    "directions.regression:LocalFit": None,
    "directions.benchmarking:Benchmark": None,
    "frontiers.malmquist:MalmquistResult": None,
    "gof.goodness:GoodnessOfFit": None,
    "gof.diagnostics:Diagnostics": None,
    "gof.sensitivity:PriorSensitivity": None,
    "robust.hypotheses:HypothesisTest": None,
    "studies.monte_carlo:MonteCarlo": None,
}
# Members that only other parts of hullfit use.
_INTERNAL = {
    *("at", "contexts", "notes", "of", "peer_rows", "study"),
    *("frontier", "joint_draws", "noise_free", "saved"),
    *("free", "moving", "quantities_like", "roles", "signs", "variable_roles", "with_quantities"),
}


def text() -> str:
    """Return the page."""
    lines = ["# API reference", "Made from the docstrings by `python docs/reference.py`."]
    lines.append("## Public names")
    for name in sorted(hf.__all__, key=str.casefold):
        found = getattr(hf, name)
        lines += _entry(f"hf.{name}", found)
        if name in ("Data", "Fit") or inspect.ismodule(found):
            lines.append("\n".join(_members(found, _public(found))))
    lines.append("## Models and results")
    listed: list[type] = []
    for home, chosen in _RESULTS.items():
        kind = pkgutil.resolve_name(f"hullfit.{home}")
        bases = [base for base in listed if issubclass(kind, base)]
        own = [name for name in _public(kind) if not any(hasattr(base, name) for base in bases)]
        lines += [f"### {kind.__name__}", _doc(kind)]
        lines += [f"It has all that `{base.__name__}` has." for base in bases[-1:]]
        lines.append("\n".join(_members(kind, chosen.split() if chosen else own)))
        listed.append(kind)
    return "\n\n".join(filter(None, lines)) + "\n"


def _entry(name: str, found: Any) -> list[str]:
    is_called = callable(found) and found not in (hf.Fit, hf.ConvergenceWarning)
    return [f"### {name}", f"`{name}{_signature(found)}`" if is_called else "", _doc(found)]


def _public(owner: Any) -> list[str]:
    names = (name for name in dir(owner) if name[0] != "_" and name not in _INTERNAL)
    if inspect.ismodule(owner):
        return [x for x in names if inspect.getmodule(getattr(owner, x)) is owner]
    return list(names)


def _members(owner: Any, names: list[str]) -> Iterator[str]:
    for name in names:
        member = getattr(owner, name)
        if inspect.isroutine(member) or isinstance(member, property | cached_property):
            arguments = _signature(member) if callable(member) else ""
            yield f"- `{name}{arguments}`: {' '.join(_doc(member).split())}"


def _signature(function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [x.replace(annotation=x.empty) for x in parameters if x.name != "self"]
    written = re.sub(r"<class '[\w.]*\.(\w+)'>", r"\1", str(inspect.Signature(bare)))
    return written.replace("<factory>", "{}").replace("'", '"')


def _doc(found: Any) -> str:
    return (inspect.getdoc(found) or "").split("\n\n>>>")[0]


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
