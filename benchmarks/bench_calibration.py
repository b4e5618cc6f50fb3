"""Simulation-based calibration (Talts et al. 2018) of the simulator, the likelihood and `auto` together.

Rates are drawn from the prior and a record is simulated with them. If all is right, the rank of each true rate among
the posterior's draws is uniform. So is the rank of the truth's likelihood, which catches faults that the rates miss.
"""

import numpy as np
from scipy import stats

from benchmarks.harness import table
from core import LogPosterior, LogUniformPrior, Record
from core.channel.grouping import make_record
from core.channel.simulate import simulate
from core.channel.sources import build_mechanism
from core.inference.samplers import sample
from core.spec import parse_mechanism
from core.types import Matrix

RUNS = 200
DRAWS = 99
INTERVALS = 301
DEAD_TIME = 5e-5
SCHEME = {"beta": ("C", "O", 5000), "alpha": ("O", "C", 1500), "koff": ("C", "R", 3000), "kon": ("R", "C", 100)}
MECHANISM = {
    "open": ["O"],
    "transitions": [{"name": name, "from": a, "to": b, "rate": rate} for name, (a, b, rate) in SCHEME.items()],
    "limits": {name: [rate / 3, rate * 3] for name, (_, _, rate) in SCHEME.items()},
}


def ranks(runs: int, assumed_dead_time: float = DEAD_TIME) -> Matrix:
    """A row for each run: the ranks, from 0 to `DRAWS`, of the true rates and of their likelihood."""
    mechanism = build_mechanism(parse_mechanism(MECHANISM), lambda _: b"")
    prior, rows = LogUniformPrior(mechanism.lower, mechanism.upper), []
    for run in range(runs):
        rng = np.random.default_rng([2018, run])
        truth = prior.sample(rng)
        recording = simulate(mechanism.q(mechanism.rates(truth), 0.0), mechanism.n_open, 6 * INTERVALS, rng)
        seen = make_record(recording, conc=0.0, tres=DEAD_TIME, tcrit=None, vectors="equilibrium")
        record = Record(0.0, [seen.durations[2 : 2 + INTERVALS]], assumed_dead_time)
        posterior = LogPosterior(mechanism, [record], prior)
        kept = sample(posterior, mechanism.guess, chains=2, rng=rng).kept()
        values = [[*rates, posterior.log_likelihood(rates)] for rates in [truth, *kept[:: len(kept) // DRAWS][:DRAWS]]]
        rows.append((np.array(values[1:]) < values[0]).sum(axis=0))
    return np.array(rows)


def main() -> None:
    counts = [np.bincount(column // 10, minlength=10) for column in ranks(RUNS).T]
    table(
        f"Ranks of the truth in {RUNS} simulations of a three-state channel",
        ["quantity", "runs in each tenth of the ranks", "p of χ² for uniform ranks"],
        (
            [name, " ".join(map(str, tenths)), float(stats.chisquare(tenths).pvalue)]
            for name, tenths in zip([*SCHEME, "ln L"], counts, strict=True)
        ),
    )
