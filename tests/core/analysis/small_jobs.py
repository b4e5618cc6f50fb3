"""A job that takes moments: a two-state channel, and a short simulated record of it."""

from dataclasses import dataclass

import numpy as np

from core.analysis.steps import Job
from core.channel.formats import write_recording
from core.channel.simulate import simulate
from core.spec import parse_spec

ALPHA, BETA = 1000.0, 300.0


@dataclass(frozen=True)
class OneRecord:
    content: bytes

    def __call__(self, name):
        return self.content


def two_state_job(kind="sample", intervals=400, names=("alpha", "beta"), **mcmc):
    recording = simulate(np.array([[-ALPHA, ALPHA], [BETA, -BETA]]), 1, intervals, 1)
    spec = {
        "data": [{"record": "record.json", "conc": 0.0, "tres": 5e-5, "vectors": "equilibrium"}],
        "mechanism": {
            "open": ["O"],
            "transitions": [
                {"name": names[0], "from": "O", "to": "C", "rate": 800.0},
                {"name": names[1], "from": "C", "to": "O", "rate": 400.0},
            ],
            "limits": {names[0]: [100.0, 1500.0], names[1]: [30.0, 3000.0]},
        },
        "search": {"starts": 1},
        "mcmc": mcmc,
    }
    return Job(kind, parse_spec(spec), OneRecord(write_recording(recording, "json")))
