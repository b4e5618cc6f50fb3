"""How the state of a run is written down: dataclasses as versioned JSON, in which every float keeps its last bit."""

import json
from functools import cache
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from core.errors import InputError

STATE_VERSION = 1

Array = Annotated[
    NDArray[np.float64],
    PlainValidator(lambda rows: np.array(rows, dtype=np.float64)),
    PlainSerializer(np.ndarray.tolist),
]
"""An array that is stored. Keep it in C order, as it is read back: the order can change the rounding of a product."""

Kind = TypeVar("Kind")


def dump(state: Any) -> bytes:
    fields = _adapter(state.__class__).dump_python(state)
    return json.dumps({"openshut_sampler_state": STATE_VERSION, **fields}).encode()


def restore(kind: type[Kind], data: bytes) -> Kind:
    fields = json.loads(data)
    if (version := fields.pop("openshut_sampler_state")) != STATE_VERSION:
        raise InputError("checkpoint", f"it has version {version}, and this openshut reads version {STATE_VERSION}.")
    state: Kind = _adapter(kind).validate_python(fields)  # type: ignore[arg-type]
    return state


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
