"""Building a model for each group of rows, and for each combination of options and priors."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from hullfit.data.columns import Names, as_names
from hullfit.data.data import Data, require_data
from hullfit.data.groups import group_labels
from hullfit.models import prior_text
from hullfit.stochastic.frontiers import StochasticHull
from hullfit.stochastic.model import Model

MAX_MODELS = 100_000

type Choice = tuple[list[str], dict[str, Any]]


def model_grid(
    data: Data,
    by: Names | None = None,
    *,
    frontier: Callable[..., Model] = StochasticHull,
    priors: Mapping[str, Any] | None = None,
    **options: Any,
) -> dict[str, Model | ValueError]:
    """Return named models for `fit_many`, one for each group and each combination of choices.

    `by` names context columns, the unit or the period. An option of the `frontier` or a prior that
    is given as a list takes each of its values in turn. Where some models cannot be built, as for
    a group that is too small, the errors stand in their place, and `fit_many` records them.

    >>> from hullfit import datasets
    >>> list(model_grid(datasets.schools(), rts=["vrs", "crs"], priors={"own_share": [0.0]}))
    ['rts=vrs, own_share=0', 'rts=crs, own_share=0']
    """
    require_data(data)
    groups, priors = list(_groups(data, as_names(by))), priors or {}
    choices = [x for x in (*options.values(), *priors.values()) if isinstance(x, list)]
    if not 0 < (count := len(groups) * prod(map(len, choices))) <= MAX_MODELS:
        raise ValueError(f"A grid has from 1 to {MAX_MODELS:,} models, and this has {count:,}.")
    models: dict[str, Model | ValueError] = {}
    for group, chosen, swapped in product(groups, _choices(options), _choices(priors)):
        name = ", ".join(group[0] + chosen[0] + swapped[0]) or "all"
        if name in models:
            raise ValueError(f"Two models would both be named {name!r}. List each choice once.")
        try:
            models[name] = frontier(group[1], priors=swapped[1], **chosen[1])
        except ValueError as error:
            models[name] = error
    errors = [x for x in models.values() if isinstance(x, ValueError)]
    if len(errors) == len(models):
        raise errors[0]
    return models


def _groups(data: Data, by: tuple[str, ...]) -> Iterator[tuple[list[str], Data]]:
    """Split the rows. A column that is constant in each group is no longer part of its context."""
    if not by:
        yield [], data
        return
    keys = [np.asarray(group_labels(data, name)) for name in by]
    context = tuple(name for name in data.columns.context if name not in by)
    roles, frame = vars(replace(data.columns, context=context)), data.frame
    for labels, rows in pd.Series(np.arange(len(data))).groupby(keys):
        names = [f"{name}={_text(label)}" for name, label in zip(by, labels, strict=True)]
        yield names, Data(frame.iloc[rows], **roles)


def _choices(given: Mapping[str, Any]) -> list[Choice]:
    listed = {name: values for name, values in given.items() if isinstance(values, list)}
    combinations = (dict(zip(listed, x, strict=True)) for x in product(*listed.values()))
    return [([f"{k}={_text(x)}" for k, x in one.items()], {**given, **one}) for one in combinations]


def _text(value: Any) -> str:
    if hasattr(value, "log_prob"):
        return prior_text.describe(prior_text.to_record(value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
