"""Pointwise bands over draws of the rates. A prediction is a tree of dictionaries and lists, with arrays as leaves."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from core.types import Matrix, Vector

LEVELS = {"value": 0.5, "low": 0.025, "high": 0.975}


def flatten(tree: Any) -> Vector:
    """Every number of a tree, as one row."""
    return np.concatenate(list(_leaves(tree)), axis=None, dtype=float)


def _leaves(tree: Any) -> Iterator[Any]:
    if not isinstance(tree, dict | list):
        yield tree
        return
    for branch in tree.values() if isinstance(tree, dict) else tree:
        yield from _leaves(branch)


def bands(like: Any, rows: Matrix) -> Any:
    """A tree shaped `like`, with the median and central 95% of the flattened `rows` at each leaf.

    Numbers that are not finite are left out. One row has a value and no band.
    """
    levels = rows if len(rows) == 1 else _quantiles(np.where(np.isfinite(rows), rows, np.nan))
    pieces = iter(np.split(levels, np.cumsum([np.size(leaf) for leaf in _leaves(like)]), axis=1))

    def rebuild(tree: Any) -> Any:
        if isinstance(tree, dict):
            return {key: rebuild(branch) for key, branch in tree.items()}
        if isinstance(tree, list):
            return [rebuild(branch) for branch in tree]
        return dict.fromkeys(LEVELS) | dict(
            zip(LEVELS, next(pieces).reshape(len(levels), *np.shape(tree)), strict=False)
        )

    return rebuild(like)


def _quantiles(rows: Matrix) -> Matrix:
    quantiles: Matrix = np.quantile(rows, list(LEVELS.values()), axis=0)
    partial = np.isnan(quantiles[0])
    if partial.any():
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # where all are NaN, so is the band
            quantiles[:, partial] = np.nanquantile(rows[:, partial], list(LEVELS.values()), axis=0)
    return quantiles


def merged(first: Any, second: Any) -> Any:
    """The union of two trees whose leaves have different names."""
    if isinstance(first, list):
        return [merged(*pair) for pair in zip(first, second, strict=True)]
    return first | second | {key: merged(first[key], second[key]) for key in first.keys() & second.keys()}
