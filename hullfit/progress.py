"""Progress bars, for terminals and for notebooks."""

import warnings
from typing import Any

from tqdm import TqdmWarning

# Without ipywidgets a notebook gets text bars, which is no cause for a warning.
with warnings.catch_warnings(action="ignore", category=TqdmWarning):
    from tqdm.auto import tqdm

_PATIENCE_SECONDS = 2


def progress_bar(title: str, total: int | None, is_shown: bool, **options: Any) -> Any:
    """Return a tqdm bar."""
    return tqdm(desc=title, total=total, disable=not is_shown, **options)


def late_progress_bar(title: str, total: int, is_shown: bool, **options: Any) -> Any:
    """Return a bar that appears only if the job turns out long, and goes when it is done."""
    return progress_bar(title, total, is_shown, delay=_PATIENCE_SECONDS, leave=False, **options)
