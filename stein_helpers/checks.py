"""Turn what users pass into float arrays, or say exactly what is wrong with it."""

import math
import numbers
import sys
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from .special import Array, Real, blocks, greatest, least


@dataclass(frozen=True)
class Domain:
    """The values that an argument may take."""

    description: str
    lowest: float
    whole: bool = False
    highest: float = sys.float_info.max

    def holds(self, value: Any) -> bool:
        """Tell quickly whether a value is a plain number that needs no more checks."""
        plain = isinstance(value, float) and not self.whole
        return plain and self.lowest <= value <= self.highest

    def check(
        self,
        values: Array,
        name: str,
        *,
        advice: str = "",
        index: Any = None,
        integers: bool = False,
    ) -> tuple[float, float]:
        """Return the extremes, or raise a ``ValueError`` that locates values outside.

        ``advice`` is for missing values, and ``index`` holds the values' labels.
        Values that came as ``integers`` need not be searched for fractions.
        """
        if values.size == 0:
            return math.nan, math.nan
        # The extremes settle the usual case without a temporary array.
        low, high = least(values), greatest(values)
        fractions = self.whole and not integers and _has_fractions(values.ravel())
        if fractions or not self.lowest <= low <= high <= self.highest:
            require = partial(refuse, values=values, name=name, index=index)
            require(np.isnan(values), rule="must not be missing", advice=advice)
            require(np.isinf(values), rule="must be finite")
            outside = (values < self.lowest) | (values > self.highest)
            require(outside, rule=f"must be {self.description}")
            require(values != np.floor(values), rule="must be whole")
        return low, high


def _has_fractions(values: Array) -> bool:
    for block in blocks(values.size):
        if np.count_nonzero(values[block] != np.floor(values[block])):
            return True
    return False


REAL = Domain("finite", -sys.float_info.max)
POSITIVE = Domain("positive", math.ulp(0.0))
NONNEGATIVE = Domain("zero or positive", 0.0)
COUNTS = Domain("counts, zero or more", 0.0, whole=True)
PROBABILITY = Domain("between 0 and 1", 0.0, highest=1.0)


def refuse(
    bad: Array, values: Array, name: str, rule: str, advice: str = "", index: Any = None
) -> None:
    """Raise a ``ValueError`` if any value is marked as bad."""
    count = np.count_nonzero(bad)
    if not count:
        return
    position = int(np.argmax(bad))
    first = repr(values.ravel()[position : position + 1].tolist()[0])
    found = f"got {first}"
    if values.ndim:
        if index is not None and len(index) == values.size:
            label = index[position : position + 1].tolist()[0]
            first += f", labelled {label!r}" * (str(label) != str(position))
        found = (
            f"{count:,} of {values.size:,} values {'is' if count == 1 else 'are'} bad, "
            f"the first at position {position} ({first})"
        )
    raise ValueError(f"{name} {rule}: {found}. {advice}".strip())


def as_floats(values: Any, name: str, *, copy: bool = False) -> Array:
    """Convert any ordinary container to float64, with missing entries as NaN.

    A one-column table becomes a vector. Text is refused, not parsed: whether "1,500"
    means 1.5 or 1500 is for the reader of the file to say.
    """
    if isinstance(values, np.ma.MaskedArray):
        kind = float if values.dtype.kind in "iuf" else object
        values = np.ma.filled(values.astype(kind), np.nan)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} has rows of different lengths.") from error
    if array.ndim == 2 and array.shape[1] == 1 and hasattr(values, "columns"):
        array = array[:, 0]
    if array.dtype.kind in "OSUT":
        return _objects_as_floats(np.asarray(values, object).reshape(array.shape), name)
    if array.dtype.kind not in "iuf":
        advice = "Divide durations by a unit of time." * (array.dtype.kind == "m")
        raise TypeError(f"{name} must be real numbers, not {array.dtype}. {advice}")
    return array.astype(float, copy=copy)


def _objects_as_floats(objects: Array, name: str) -> Array:
    import pandas as pd

    def is_number(value: Any) -> bool:
        return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)

    missing = np.asarray(pd.isna(objects))
    bad = ~(missing | np.vectorize(is_number, otypes=[bool])(objects))
    advice = "If a file was read as text, set decimal= or thousands= when reading it."
    refuse(bad, objects, name, "must be numbers", advice)
    return np.where(missing, np.nan, objects).astype(float)


def as_parameter(value: Any, name: str, domain: Domain = POSITIVE) -> Real:
    """Check a number or an array of numbers. A number stays a number."""
    if domain.holds(value):
        return np.float64(value)
    array = as_floats(value, name)
    domain.check(array, name)
    return array[()]


def as_number(value: Any, name: str, domain: Domain = POSITIVE) -> float:
    """Check a single number."""
    if domain.holds(value):
        return float(value)
    number = as_parameter(value, name, domain)
    if number.ndim:
        raise ValueError(f"{name} must be one number, not {number.size} of them.")
    return float(number)


def as_count(value: Any, name: str, *, least: int = 1) -> int:
    """Check a whole number, such as a sample size."""
    domain = Domain(f"a whole number, at least {least}", least, whole=True)
    return int(as_number(value, name, domain))


def check_choice(value: Any, name: str, choices: tuple[str, ...]) -> None:
    """Check that an option is one of the names it may be."""
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise ValueError(f"{name} must be one of {listed}: got {value!r}.")
