"""A chain of draws, and its archive."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from core.errors import InputError
from core.types import Json, Mask, Matrix, Vector

ARCHIVE_VERSION = 1

_BY_ITERATION = ("samples", "log_posterior", "proposals", "accepted", "scales", "divergent")
_ARRAYS = (*_BY_ITERATION, "proposal_covariance")
_META = ("burnin", "names", "sampler", "settings", "seconds", "nevals", "nfailures")


@dataclass(eq=False)
class Chain:
    """One run of a sampler, a row to an iteration, burn-in included.

    `samples` and `proposals` are in the target's own coordinates (rates) whatever the sampler walked, and
    `log_posterior` is the target's log density at `samples`, with no Jacobian. `accepted` and `scales` (step sizes)
    have a column for each parameter where they move one at a time. `proposal_covariance` is in the walked coordinates.
    `divergent` marks the Hamiltonian trajectories that blew up; it is None for samplers that have no trajectories.
    """

    samples: Matrix
    log_posterior: Vector
    proposals: Matrix
    accepted: Mask
    scales: Vector
    burnin: int
    names: tuple[str, ...] | None = None
    sampler: str = ""
    settings: Json = field(default_factory=dict)
    seconds: float = 0.0
    nevals: int = 0
    nfailures: int = 0
    proposal_covariance: Matrix | None = None
    divergent: Mask | None = None

    @property
    def n(self) -> int:
        """The number of iterations, with the burn-in."""
        return len(self.samples)

    @property
    def divergences(self) -> int:
        """The number of divergent trajectories after the burn-in."""
        return 0 if self.divergent is None else int(self.divergent[self.burnin :].sum())

    def kept(self) -> Matrix:
        """The draws that follow the burn-in."""
        return self.samples[self.burnin :]

    def acceptance_rate(self, after_burnin: bool = True) -> float | Vector:
        """The share of iterations that moved, for each parameter where they move singly; NaN where there are none."""
        accepted = self.accepted[self.burnin if after_burnin else 0 :]
        rate: Vector = accepted.sum(axis=0) / (len(accepted) or np.nan)
        return rate if accepted.ndim > 1 else float(rate)

    def mode(self) -> tuple[Vector, float]:
        """The best sample, burn-in included, and its log posterior."""
        best = int(np.argmax(self.log_posterior))
        return self.samples[best].copy(), float(self.log_posterior[best])

    def head(self, n: int) -> "Chain":
        """The first `n` iterations. Time and counts stay those of the whole run."""
        rows = {key: array[:n] for key in _BY_ITERATION if (array := getattr(self, key)) is not None}
        return replace(self, **rows, burnin=min(self.burnin, n))

    @staticmethod
    def join(pieces: Sequence["Chain"]) -> "Chain":
        """Consecutive pieces of one run as one chain, with their time and counts added and the last one's settings."""
        last = pieces[-1]
        keys = [key for key in _BY_ITERATION if getattr(last, key) is not None]
        joined: dict[str, Any] = {key: np.concatenate([getattr(piece, key) for piece in pieces]) for key in keys}
        joined |= {key: sum(getattr(piece, key) for piece in pieces) for key in ("seconds", "nevals", "nfailures")}
        return replace(last, **joined)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a NumPy archive that hjcfit reads too. As with `numpy.savez`, `.npz` is added if it is missing."""
        Path(os.fspath(path).removesuffix(".npz") + ".npz").write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Chain":
        """Read an archive of ours or of hjcfit's."""
        return cls.from_bytes(Path(path).read_bytes(), os.fspath(path))

    def to_bytes(self) -> bytes:
        arrays = {key: array for key in _ARRAYS if (array := getattr(self, key)) is not None}
        meta = json.dumps({key: getattr(self, key) for key in _META}, default=lambda value: value.tolist())
        archive = BytesIO()
        np.savez(archive, allow_pickle=False, meta=meta, openshut_chain=ARCHIVE_VERSION, **arrays)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "chain") -> "Chain":
        try:
            with np.load(BytesIO(data), allow_pickle=False) as archive:
                version = int(archive.get("openshut_chain", 0))
                if version <= ARCHIVE_VERSION:
                    meta = json.loads(str(archive["meta"]))
                    meta["names"] = tuple(meta["names"]) if meta["names"] else None
                    arrays = {key: archive[key] for key in _ARRAYS if key in archive}
                    return cls(**arrays, **{key: meta[key] for key in _META})
        except (BadZipFile, EOFError, KeyError, NotImplementedError, OSError, TypeError, ValueError) as error:
            raise InputError(name, "this is not a chain archive, or it is damaged.") from error
        raise InputError(name, f"this archive has version {version}, and needs a newer openshut.")
