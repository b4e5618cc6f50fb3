"""A two-state channel and its simulated record: the smallest analysis that the API and the command line can run."""

from pathlib import Path

import numpy as np

from core.channel.formats import write_recording
from core.channel.simulate import simulate
from core.spec import parse_spec

ALPHA, BETA = 1000.0, 250.0
SHORT_CHAINS = {"sampler": "adaptive", "n": 1500, "burnin": 500, "chains": 2}


def record(seed: int = 0, intervals: int = 1201, format: str = "scn") -> bytes:
    return write_recording(simulate(np.array([[-ALPHA, ALPHA], [BETA, -BETA]]), 1, intervals, seed), format)


def spec(record_name: str, title: str = "Two states", **sections: dict) -> dict:
    transitions = [
        {"name": "alpha", "from": "O", "to": "C", "rate": 700.0},
        {"name": "beta", "from": "C", "to": "O", "rate": 400.0},
    ]
    return {
        "title": title,
        "data": [{"record": record_name, "conc": 0.0, "tres": 5e-5}],
        "search": {"starts": 0},
        **sections,
        "mechanism": {"open": ["O"], "transitions": transitions} | sections.get("mechanism", {}),
    }


def spec_file(folder: Path, title: str = "Two states", **sections: dict) -> Path:
    """Write a specification and its record into `folder`."""
    (folder / "patch.scn").write_bytes(record())
    path = folder / "spec.toml"
    path.write_text(parse_spec(spec("patch.scn", title, **sections)).to_toml())
    return path
