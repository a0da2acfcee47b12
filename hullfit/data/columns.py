"""The role that each column of a table plays."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

MAX_VARIABLES = 100

type Names = str | Iterable[str]


def as_names(names: Names | None) -> tuple[str, ...]:
    """Accept one name, several, or none."""
    if names is None:
        return ()
    return (names,) if isinstance(names, str) or not isinstance(names, Iterable) else tuple(names)


@dataclass(frozen=True)
class Columns:
    """Column names by role; roles that contradict each other are refused."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    context: tuple[str, ...] = ()
    input_prices: tuple[str, ...] = ()
    output_prices: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    unit: str | None = None
    period: str | None = None

    def __post_init__(self) -> None:
        if not self.inputs or not self.outputs:
            raise ValueError("Name at least one input and one output.")
        if len(self.variables) > MAX_VARIABLES:
            raise ValueError(f"At most {MAX_VARIABLES} inputs and outputs are allowed.")
        _require_distinct((*self.variables, *self.labels), "the inputs, outputs, unit and period")
        _require_distinct(self.context, "the context")
        _require_one_price_each("input", self.inputs, self.input_prices)
        _require_one_price_each("output", self.outputs, self.output_prices)
        for name in self.fixed:
            if name not in self.variables:
                raise ValueError(
                    f"Fixed variable {name!r} is neither an input nor an output. "
                    f"Choose from: {', '.join(map(str, self.variables))}."
                )
        if self.period is not None and self.unit is None:
            raise ValueError(f"Period {self.period!r} needs a unit: name its column with unit=.")

    @property
    def variables(self) -> tuple[str, ...]:
        """Inputs, then outputs."""
        return self.inputs + self.outputs

    @property
    def prices(self) -> tuple[str, ...]:
        """Input prices, then output prices."""
        return self.input_prices + self.output_prices

    @property
    def labels(self) -> tuple[str, ...]:
        """The unit and the period, where named."""
        return tuple(name for name in (self.unit, self.period) if name is not None)

    @property
    def measured(self) -> tuple[str, ...]:
        """Every column that holds measurements, once."""
        return tuple(dict.fromkeys(self.variables + self.prices + self.context))

    @property
    def used(self) -> tuple[str, ...]:
        """Every column that has a role, once."""
        return tuple(dict.fromkeys(self.labels + self.measured))


def _require_distinct(names: tuple[str, ...], among: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"Column {name!r} is named twice among {among}. Name it once.")


def _require_one_price_each(side: str, names: tuple[str, ...], prices: tuple[str, ...]) -> None:
    if prices and len(prices) != len(names):
        raise ValueError(
            f"{side}_prices names {len(prices)} columns for {len(names)} {side}s. "
            f"Give one price for each {side}, in the same order."
        )
