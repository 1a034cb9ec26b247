"""Turn a column of group labels into a number for each group."""

from typing import Any

import numpy as np

from .special import Array, greatest, least


def as_labels(groups: Any) -> Any:
    """Return the labels as one column that pandas can number."""
    if type(groups) is np.ndarray and groups.ndim == 1:
        return groups
    import pandas as pd

    if isinstance(groups, str) or not hasattr(groups, "__len__"):
        raise TypeError("groups must hold one label per value, such as frame['site'].")
    if isinstance(groups, pd.Series | pd.Index | pd.Categorical):
        return groups
    if isinstance(groups, list | tuple):
        return pd.Index(groups, tupleize_cols=False)
    if isinstance(groups, np.ma.MaskedArray):
        groups = np.ma.filled(groups.astype(object), np.nan)
    groups = np.asarray(groups)
    if groups.ndim != 1 and groups.shape[1:] != (1,):
        raise ValueError("groups must be one column. Join several into one label.")
    return groups.ravel()


def small_integers(labels: Any) -> Array | None:
    """Return a copy of labels that can index a table as they are, or else ``None``."""
    if not (isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "iu"):
        return None
    numbers = np.array(labels)
    small = numbers.size and 0 <= least(numbers) <= greatest(numbers) < 2 * numbers.size
    return numbers if small else None


def close_gaps(codes: Array, used: Array) -> Array:
    """Renumber the groups from 0, passing over the numbers that are not used."""
    return (used.cumsum() - 1)[codes]


def by_appearance(labels: Any, name: Any) -> tuple[Array, Any]:
    """Number the labels in order of first appearance, with -1 for a missing one."""
    import pandas as pd

    codes, uniques = pd.factorize(labels, size_hint=len(labels) // 4)
    index = pd.Index(uniques, name=name, tupleize_cols=False)
    if index.dtype.kind == "O":
        _check_text([label for label in index.tolist() if isinstance(label, str)])
    return codes, index


def _check_text(labels: list[str]) -> None:
    """Refuse what is more likely a slip in a file than a group of its own."""
    stripped = list(map(str.strip, labels))
    if stripped == labels and all(stripped):
        return
    seen: dict[str, str] = {}
    for label, bare in zip(labels, stripped, strict=True):
        if not bare:
            raise ValueError(
                "groups has a blank label. Name it, or replace it by None."
            )
        if (twin := seen.setdefault(bare, label)) != label:
            raise ValueError(
                f"groups has labels {twin!r} and {label!r}, which differ only in "
                "spaces. Use .str.strip() if they are one group, or else rename one."
            )
