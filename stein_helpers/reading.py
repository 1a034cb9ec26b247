"""Check what a user passes as data, and line its parts up by label."""

from dataclasses import replace
from typing import Any

import numpy as np

from .checks import POSITIVE, Domain, as_floats, as_parameter, refuse
from .sample import Sample
from .special import Array, Real, is_array


def read_sample(
    x: Any,
    domain: Domain,
    *,
    known: Any = None,
    known_name: str = "",
    groups: Any = None,
    nan_policy: str | None = None,
) -> Sample:
    """Check the arguments that describe the data, and line them up.

    ``nan_policy`` is ``None`` where the caller offers no way to omit values.
    """
    advice = 'Pass nan_policy="omit" to leave them out.' if nan_policy else ""
    labels = _index_of(x)
    values = _column(x, "x")
    if labels is None:
        labels = _shared_index(known, known_name, groups)
    if np.isscalar(known) or getattr(known, "shape", None) == ():
        known = as_parameter(known, known_name)
    elif known is not None:
        known = _column(aligned(known, known_name, labels), known_name)
        if values.ndim == 0:
            values = np.full(known.shape, values)
        _check_length(known.shape, known_name, values)
    index = labels = labels if values.ndim == 1 else None
    codes = None
    if groups is not None:
        codes, labels = _read_groups(aligned(groups, "groups", labels))
        _check_length(codes.shape, "groups", values)

    def check(x: Array, known: Real) -> None:
        domain.check(x, "x", advice=advice, index=index)
        if is_array(known):
            POSITIVE.check(known, known_name, advice=advice, index=index)

    if nan_policy == "omit":
        keep = ~(np.isnan(values) | np.isnan(known if is_array(known) else 0))
        keep &= True if codes is None else codes >= 0
        # A stand-in for the gaps keeps the positions in a message the user's own.
        check(
            np.where(keep, values, 1),
            np.where(keep, known, 1) if is_array(known) else None,
        )
        return _keeping(Sample(values, known, codes, labels, index=index), keep)
    check(values, known)
    if codes is not None and codes.size and codes.min() < 0:
        blank = np.full(codes.size, np.nan)
        refuse(codes < 0, blank, "groups", "must not be missing", advice, index)
    return Sample(values, _common(known), codes, labels, index=index)


def _common(known: Real) -> Real:
    """Return a column of equal values as the one number that it is."""
    if is_array(known) and known.size and known.flat[0] == known.flat[-1]:
        return known.flat[0] if known.min() == known.max() else known
    return known


def _keeping(sample: Sample, keep: Array) -> Sample:
    """Return the sample with only some observations, but with all of its labels."""
    if keep.all() or keep.ndim != 1:
        return replace(sample, known=_common(sample.known))
    known, codes, present = sample.known, sample.codes, keep
    if codes is not None:
        present = np.bincount(codes[keep], minlength=len(sample.labels)) > 0
        codes = (np.cumsum(present) - 1)[codes[keep]]
    known = _common(known[keep]) if is_array(known) else known
    return Sample(
        sample.x[keep], known, codes, sample.labels, present, keep, sample.index
    )


def _column(values: Any, name: str) -> Array:
    # Results are computed on first use, so they need a copy that cannot change.
    array = as_floats(values, name, copy=True)
    return array[:, 0] if array.shape[1:] == (1,) else array


def _index_of(values: Any) -> Any:
    return values.index if hasattr(values, "iloc") else None


def _shared_index(known: Any, known_name: str, groups: Any) -> Any:
    """With no index on x to align to, the other arguments must already agree."""
    first, second = _index_of(known), _index_of(groups)
    if first is not None and second is not None and not first.equals(second):
        raise ValueError(
            f"{known_name} and groups have different indexes, and x has none to "
            "align them to. Take all three from one data frame."
        )
    return first


def aligned(values: Any, name: str, index: Any) -> Any:
    """Order a pandas object like x. Labels, not positions, say what goes together."""
    own = _index_of(values)
    if own is None or index is None or own.equals(index):
        return values
    if own.is_unique and index.is_unique and len(own) == len(index):
        order = own.get_indexer(index)
        if order.min() >= 0:
            return values.iloc[order]
    strangers = np.count_nonzero(~index.isin(own)) + np.count_nonzero(~own.isin(index))
    cause = f"{strangers} labels are in only one" if strangers else "labels repeat"
    raise ValueError(
        f"x ({len(index)} values) and {name} ({len(own)} values) have indexes that "
        f"cannot be aligned: {cause}. Take both from one data frame."
    )


def _check_length(shape: tuple[int, ...], name: str, values: Array) -> None:
    if shape != values.shape:
        raise ValueError(
            f"x and {name} must have the same length: x has shape {values.shape} "
            f"and {name} has shape {shape}."
        )


def _read_groups(groups: Any) -> tuple[Array, Any]:
    """Number the labels in order of first appearance, with -1 for a missing one."""
    import pandas as pd

    if isinstance(groups, str) or not hasattr(groups, "__len__"):
        raise TypeError("groups must hold one label per value, such as frame['site'].")
    name = getattr(groups, "name", None)
    if isinstance(groups, np.ma.MaskedArray):
        groups = np.ma.filled(groups.astype(object), np.nan)
    elif isinstance(groups, list | tuple):
        groups = pd.Index(groups, tupleize_cols=False)
    elif not isinstance(groups, pd.Series | pd.Index | pd.Categorical):
        groups = np.asarray(groups)
        if groups.ndim != 1 and groups.shape[1:] != (1,):
            raise ValueError("groups must be one column. Join several into one label.")
        groups = groups.ravel()
    codes, uniques = pd.factorize(groups, size_hint=len(groups) // 4)
    labels = pd.Index(uniques, name=name, tupleize_cols=False)
    if labels.dtype.kind == "O":
        _check_text_labels(
            [label for label in labels.tolist() if isinstance(label, str)]
        )
    return codes, labels


def _check_text_labels(labels: list[str]) -> None:
    """Refuse what is more likely a slip in a file than a group of its own."""
    seen: dict[str, str] = {}
    for label in labels:
        if not label.strip():
            raise ValueError(
                "groups has a blank label. Name it, or replace it by None."
            )
        if (twin := seen.setdefault(label.strip(), label)) != label:
            raise ValueError(
                f"groups has labels {twin!r} and {label!r}, which differ only in "
                "spaces. Use .str.strip() if they are one group, or else rename one."
            )
