"""The likelihood beside hjcfit's, at different rates each call; its gradient; size, threads and compiling.

The two programs are timed in alternating spells, and each figure is the median of its spells.
"""

import os
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from itertools import cycle, islice, pairwise

import numpy as np
from HJCFIT.likelihood import fitting, mcmc
from scalcs import mechanism as scalcs
from scalcs.samples import samples

import core
from benchmarks.harness import CASES, ROOT, process, scalcs_sample, seconds, table
from core.channel.grouping import make_record
from core.channel.simulate import simulate

TRES = 30e-6


def _ladder(n_open: int, n_shut: int) -> scalcs.Mechanism:
    """A chain of shut states, every other one of which leads to an open state while those last."""
    rng = np.random.default_rng(n_shut)
    opened = [scalcs.State("A", f"O{i}", 5e-11) for i in range(n_open)]
    shut = [scalcs.State("B", f"C{i}", 0.0) for i in range(n_shut)]
    links = [*pairwise(shut), *zip(shut[::2], opened, strict=False)]
    pairs = [pair for link in links for pair in (link, link[::-1])]
    rates = [
        scalcs.Rate(10 ** rng.uniform(2.7, 4.3), a, b, name=f"{a.name}-{b.name}", limits=[1e-2, 1e6]) for a, b in pairs
    ]
    return scalcs.Mechanism(rates)


def _simulated(mechanism: scalcs.Mechanism, conc: float, n: int, tcrit: float | None = None) -> core.Record:
    ours = core.as_mechanism(mechanism)
    recording = simulate(ours.q(ours.rates(ours.guess), conc), ours.n_open, n, 1)
    return make_record(recording, conc=conc, tres=TRES, tcrit=tcrit, vectors="chs" if tcrit else "equilibrium")


def _inputs() -> Iterator[tuple[str, scalcs.Mechanism, list[core.Record], np.ndarray]]:
    for case in ("ch82", "achr", "glyr"):
        problem = core.load(CASES / f"{case}.toml")
        yield f"`{case}`", scalcs_sample(problem.spec.mechanism.sample), problem.records, problem.mechanism.guess
    three, twenty, five = _ladder(1, 2), _ladder(6, 14), samples.CH82()
    one_group = _simulated(five, 1e-6, 80_000)
    singles = core.Record(1e-6, [[t] for t in one_group.durations[::2]], TRES, 4e-3)
    yield "3 states", three, [_simulated(three, 0.0, 60_000, 2e-3)], three.theta()
    yield "20 states", twenty, [_simulated(twenty, 0.0, 60_000, 2e-3)], twenty.theta()
    yield "5 states, one group", five, [one_group], five.theta()
    yield "5 states, single openings", five, [singles], five.theta()


def _per_call(functions: list[Callable], points: np.ndarray, spell: float = 0.1) -> list[float]:
    queue, times = cycle(points), [[] for _ in functions]
    counts = [max(2, int(spell / seconds(lambda f=f: f(next(queue)), 3))) for f in functions]
    for _ in range(9):
        for function, count, spells in zip(functions, counts, times, strict=True):
            start = time.perf_counter()
            for rates in islice(queue, count):
                function(rates)
            spells.append((time.perf_counter() - start) / count)
    return [statistics.median(spells) for spells in times]


def beside_hjcfit() -> Iterator[tuple[object, ...]]:
    for name, mechanism, records, guess in _inputs():
        ours = core.LogPosterior(mechanism, records)
        groups = [fitting.Record(r.conc, tuple(map(tuple, r.as_lists())), r.tres, r.tcrit) for r in records]
        theirs = mcmc.LogPosterior(mechanism, groups, prior=mcmc.UniformPrior(guess / 10, guess * 10))
        points = guess * np.exp(0.1 * np.random.default_rng(0).normal(size=(200, len(guess))))
        difference = abs(ours.log_likelihood(guess) - theirs.log_likelihood(guess))
        peer, value, gradient = _per_call(
            [theirs.log_likelihood, ours.log_likelihood, ours.grad_and_log_likelihood], points
        )
        size = sum(record.n_intervals for record in records)
        yield name, size, 1e3 * peer, 1e3 * value, peer / value, gradient / value, difference


def by_size() -> Iterator[tuple[object, ...]]:
    mechanism, cores = samples.CH82(), len(os.sched_getaffinity(0))
    durations, guess = _simulated(mechanism, 1e-6, 200_000).durations[:100_000], mechanism.theta()
    for n in (100_000, 1_000_000, 10_000_000):
        record = core.Record.from_arrays(1e-6, np.resize(durations, n + 1), np.array([0, n + 1]), TRES)
        tracemalloc.start()
        start, posterior = time.perf_counter(), core.LogPosterior(mechanism, [record])
        prepared = time.perf_counter() - start
        posterior.grad_and_log_likelihood(guess)
        held, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        os.environ["OPENSHUT_THREADS"] = str(cores)
        shared = core.LogPosterior(mechanism, [record])
        os.environ["OPENSHUT_THREADS"] = "1"
        one, every = _per_call([posterior.log_likelihood, shared.log_likelihood], guess[None])
        same = posterior.log_likelihood(guess) == shared.log_likelihood(guess)
        yield f"{n:,}", prepared, 1e9 * one / n, held / n, peak / n, f"{one / every:.2f} on {cores}", same


def compiling() -> Iterator[tuple[object, ...]]:
    with tempfile.TemporaryDirectory() as empty:
        for run, spec in (("first", ROOT / "examples/example.toml"), ("another mechanism", CASES / "glyr.toml")):
            yield run, process("openshut", "check", spec, env={"NUMBA_CACHE_DIR": empty}).seconds


def main() -> None:
    header = [
        "input",
        "intervals",
        "hjcfit (ms)",
        "openshut (ms)",
        "times faster",
        "gradient / value",
        "ln L differs by",
    ]
    table("One likelihood", header, beside_hjcfit())
    header = ["intervals", "set-up (s)", "ns each", "bytes each", "at the peak", "gain from threads", "same bits"]
    table("One group of growing length", header, by_size())
    table("`openshut check` with an empty kernel cache", ["run", "s"], compiling())
