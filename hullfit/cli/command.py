"""Making subcommands of functions, with shared groups of options and plain errors."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

import typer

BAD_INPUT, NO_ANSWER = 2, 3


def as_command(job: Callable[..., None]) -> Callable[..., None]:
    """Give a job the fields of its dataclass parameters as options, and report bad input."""
    own = inspect.signature(job).parameters
    groups = {name: x.annotation for name, x in own.items() if is_dataclass(x.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}  # type: ignore[arg-type]

    @wraps(job)
    def command(**options: Any) -> None:
        for name, group in groups.items():
            options[name] = group(**{field: options.pop(field) for field in members[name]})  # type: ignore[operator]
        try:
            job(**options)
        except (ValueError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(BAD_INPUT) from error

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name in own
        for parameter in members.get(name, {name: own[name]}).values()
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def panel(title: str) -> Callable[..., Any]:
    """Return a maker of options that help lists under a title."""
    return lambda text, *flags: typer.Option(*flags, help=text, rich_help_panel=title)


def names(listed: str) -> list[str]:
    """Split a list at its commas."""
    return [name.strip() for name in listed.split(",") if name.strip()]


def shows_progress() -> bool:
    """Tell whether anyone would see a progress bar."""
    return sys.stderr.isatty()
