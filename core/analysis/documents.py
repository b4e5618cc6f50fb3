"""What every result shares: its encoding as JSON, and the record of where it came from."""

import hashlib
import json
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import pydantic_core

from core.types import Json, Vector

if TYPE_CHECKING:
    from core.analysis.steps import Job

PACKAGES = ("openshut", "numpy", "scipy", "numba", "scalcs", "arviz-stats")


def to_json(document: object) -> bytes:
    """UTF-8 JSON, with arrays as lists and every number that is not finite as null."""
    return pydantic_core.to_json(document, inf_nan_mode="null", fallback=lambda value: value.tolist())


def from_json(data: bytes) -> Json:
    document: Json = json.loads(data)
    return document


def numbers(values: Any) -> Vector:
    """A document's list, or list of lists, as an array with NaN for null."""
    return np.array(values, dtype=float)


def provenance(job: "Job", seed: int | None = None) -> Json:
    """What is needed beside the specification to repeat a job: the files' hashes, the seed and the versions."""
    from core.analysis import NUMERICS_VERSION

    def hashed(name: str) -> Json:
        return {"record": name, "sha256": hashlib.sha256(job.read(name)).hexdigest()}

    mec_file = job.spec.mechanism.mec_file
    return {
        "when": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {package: version(package) for package in PACKAGES},
        "numerics_version": NUMERICS_VERSION,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "seed": seed,
        "records": [hashed(data.record) for data in job.spec.data],
        "mec_file": None if mec_file is None else hashed(mec_file),
    }
