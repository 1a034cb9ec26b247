"""Check what a user passes as data, and line its parts up by label."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .checks import POSITIVE, Domain, as_floats, as_parameter, refuse
from .grouping import as_labels, by_appearance, close_gaps, small_integers
from .sample import Sample
from .special import Array, Real, greatest, is_array, least


def read_sample(
    x: Any,
    domain: Domain,
    *,
    known: Any = None,
    known_name: str = "",
    groups: Any = None,
    nan_policy: str | None = None,
    any_order: bool = False,
) -> Sample:
    """Check the arguments that describe the data, and line them up.

    ``nan_policy`` is ``None`` where the caller offers no way to omit values. With
    ``any_order`` the groups may be left out of order, until ``Sample.in_order``.
    """
    advice = 'Pass nan_policy="omit" to leave them out.' if nan_policy else ""
    index = _index_of(x)
    values = _column(x, "x")
    if index is None and known is not None:
        index = _shared_index(known, known_name, groups)
    if np.isscalar(known) or getattr(known, "shape", None) == ():
        known = as_parameter(known, known_name)
    elif known is not None:
        known = _column(aligned(known, known_name, index), known_name)
        if values.ndim == 0:
            values = np.full(known.shape, values)
        _check_length(known.shape, known_name, values)
    index = index if values.ndim == 1 else None
    sample = Sample(values, known, labels=index, index=index)
    if groups is not None:
        groups = aligned(groups, "groups", index)
        _add_groups(sample, groups, any_order and nan_policy != "omit")

    def check(x: Array, known: Real) -> tuple[float, float]:
        extremes = domain.check(x, "x", advice=advice, index=index, integers=integers)
        if is_array(known):
            POSITIVE.check(known, known_name, advice=advice, index=index)
        return extremes

    codes, integers = sample.codes, _holds_integers(x)
    if nan_policy == "omit":
        keep = ~(np.isnan(values) | np.isnan(known if is_array(known) else 0))
        keep &= True if codes is None else codes >= 0
        # A stand-in for the gaps keeps the positions in a message the user's own.
        check(
            np.where(keep, values, 1),
            np.where(keep, known, 1) if is_array(known) else None,
        )
        return _keeping(sample, keep)
    sample.extremes = check(values, known)
    if codes is not None and codes.size and least(codes) < 0:
        blank = np.full(codes.size, np.nan)
        refuse(codes < 0, blank, "groups", "must not be missing", advice, index)
    sample.known = _common(known)
    return sample


def _add_groups(sample: Sample, groups: Any, any_order: bool) -> None:
    """Give each observation the number of its group."""
    labels, name = as_labels(groups), getattr(groups, "name", None)
    _check_length(labels.shape, "groups", sample.x)
    numbers = small_integers(labels) if any_order else None
    if numbers is None:
        sample.codes, sample.labels = by_appearance(labels, name)
        return
    # Finding the order of first appearance takes longer than the rest of a fit.
    sample.codes, sample.labels = numbers.astype(np.intp, copy=False), None
    sample.renumber = partial(by_appearance, numbers, name)
    if not least(sample.sizes):
        used = sample.sizes > 0
        sample.codes, sample.sizes = close_gaps(sample.codes, used), sample.sizes[used]


def _common(known: Real) -> Real:
    """Return a column of equal values as the one number that it is."""
    if is_array(known) and known.size and known.flat[0] == known.flat[-1]:
        return known.flat[0] if least(known) == greatest(known) else known
    return known


def _keeping(sample: Sample, keep: Array) -> Sample:
    """Return the sample with only some observations, but with all of its labels."""
    if keep.all() or keep.ndim != 1:
        return replace(sample, known=_common(sample.known))
    known, codes, present = sample.known, sample.codes, keep
    if codes is not None:
        present = np.bincount(codes[keep], minlength=len(sample.labels)) > 0
        codes = close_gaps(codes[keep], present)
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


def _holds_integers(values: Any) -> bool:
    return getattr(getattr(values, "dtype", None), "kind", "") in ("i", "u")
