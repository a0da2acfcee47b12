"""Priors as text for people, and as plain records for files that hold no pickle."""

import ast
import inspect
from typing import Any, NamedTuple

import numpy as np
from numpyro import distributions
from numpyro.distributions import Distribution, distribution, transforms

_FAMILIES = {
    name: family
    for module in (distributions, distribution, transforms)
    for name, family in vars(module).items()
    if isinstance(family, type) and issubclass(family, (Distribution, transforms.Transform))
}
_MAKERS = {x: getattr(distributions, x) for x in ("TruncatedNormal", "TruncatedCauchy")}
_REDUNDANT = {"validate_args", "precision_matrix", "scale_tril"}
_ATTRIBUTE_OF = {"base_distribution": "base_dist"}


class Unrestored(NamedTuple):
    """Stands for a saved prior that NumPyro's own classes cannot rebuild."""

    record: Any


def to_record(value: Any) -> Any:
    """Return a distribution's family and arguments as JSON types.

    What NumPyro alone could not rebuild, such as a user's own class, keeps only its name.
    """
    if isinstance(value, Unrestored):
        return value.record
    if isinstance(value, (list, tuple)):
        return [to_record(item) for item in value]
    if value is None or isinstance(value, (int, float)):
        return value
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    name = type(value).__name__
    if _FAMILIES.get(name) is not type(value):
        return {"family": name}
    arguments = {}
    for argument, declared in inspect.signature(type(value)).parameters.items():
        given = getattr(value, _ATTRIBUTE_OF.get(argument, argument), declared.default)
        if argument not in _REDUNDANT and not _is_unset(given, declared.default):
            arguments[argument] = to_record(given)
    return {"family": name, "arguments": arguments}


def from_record(record: Any) -> Any:
    """Rebuild what `to_record` wrote, from NumPyro's own classes alone."""
    try:
        return _rebuild(record)
    except (KeyError, TypeError, ValueError):
        return Unrestored(record)


def _rebuild(record: Any) -> Any:
    if isinstance(record, list):
        items = [_rebuild(item) for item in record]
        return items if items and isinstance(record[0], dict) else np.asarray(items)
    if not isinstance(record, dict):
        return record
    arguments = {name: _rebuild(value) for name, value in record["arguments"].items()}
    return _FAMILIES[record["family"]](**arguments)


def describe(record: Any) -> str:
    """Write a record as it would be typed, but a matrix by its range.

    >>> describe(to_record(distributions.Beta(0.5, 1.0)))
    'Beta(0.5, 1)'
    """
    if isinstance(record, list) and record and isinstance(record[0], list):
        return f"[{np.min(record):g} to {np.max(record):g}]"
    if isinstance(record, list):
        return f"[{', '.join(map(describe, record))}]"
    if not isinstance(record, dict):
        return f"{record:g}" if isinstance(record, float) else str(record)
    arguments = record.get("arguments")
    listed = "..." if arguments is None else ", ".join(map(describe, arguments.values()))
    return f"{record['family']}({listed})"


def parse(text: Any) -> Any:
    """Read a number, or a NumPyro distribution with numbers for arguments. No code is run.

    >>> describe(to_record(parse("TruncatedNormal(0.1, 2, low=0)")))
    'LeftTruncatedDistribution(Normal(0.1, 2), 0)'
    """
    if not isinstance(text, str):
        return text
    try:
        call: Any = ast.parse(text.strip(), mode="eval").body
        family = (_FAMILIES | _MAKERS)[call.func.id]
        named = {x.arg: _numbers(x.value) for x in call.keywords}
        return family(*map(_numbers, call.args), **named, validate_args=True)
    except (AttributeError, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise ValueError(
            f"Cannot read the prior {text!r} ({error}). Write a number, or a NumPyro "
            'distribution such as "Beta(1, 4)".'
        ) from error


def _numbers(node: ast.expr) -> Any:
    return np.asarray(ast.literal_eval(node), float)


def _is_unset(given: Any, default: Any) -> bool:
    return given is default and not isinstance(given, (int, float))
