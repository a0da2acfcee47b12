"""What kind of variable a context column is."""

import pandas as pd


def categories_of(column: pd.Series) -> pd.CategoricalDtype | None:
    """Read the kind off the column's type: None for numbers, and categories for anything else."""
    if column.nunique() < 2:
        raise ValueError(f"Context column {column.name!r} has one value for all. Leave it out.")
    if column.dtype.kind in "mM":
        raise ValueError(f"Context column {column.name!r} holds times. Convert it to numbers.")
    if column.dtype.kind in "iuf":
        return None
    _require_categories(column)
    return pd.Categorical(column).dtype


def _require_categories(column: pd.Series) -> None:
    """Refuse numbers that a stray word, or a decimal comma, has turned into text."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return
    text = column.astype(str)
    is_number = text.str.fullmatch(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
    if is_number.mean() > 0.5:
        odd = text.iloc[pd.to_numeric(text, errors="coerce").isna().argmax()]
        raise ValueError(
            f"Context column {column.name!r} holds numbers as text, such as {odd!r}. Make them all "
            "numbers, or give the column the type 'category' (categories=, --categories)."
        )
