"""Applying constraints beside scalcs, which hjcfit uses for it; building large mechanisms; `check` and `show`."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from benchmarks.harness import CASES, process, scalcs_sample, seconds, table
from core.channel.mechanism import Mechanism, as_mechanism
from core.spec import parse_mechanism

ACHR, GLYR = "load_AChR_diamond_independent_binding", "load_GlyR_flip_independent_binding"
CALLS = 50


def constraints(name: str, ec50: float | None) -> tuple[str, float, float, float]:
    theirs = scalcs_sample(name)
    if ec50:
        theirs.set_EC50_constraint([rate.name for rate in theirs.Rates].index("k(+2a)"), ec50)
    ours = as_mechanism(theirs)
    points = ours.guess * np.random.default_rng(0).lognormal(0, 0.1, (CALLS, len(ours.guess)))
    ours.rates(ours.guess)
    our_time = seconds(lambda: [ours.rates(point) for point in points]) / CALLS
    their_time = seconds(lambda: [theirs.theta_unsqueeze(point) for point in points], repeats=3) / CALLS
    return name + (", with an EC50" if ec50 else ""), our_time * 1e6, their_time * 1e6, their_time / our_time


def building(n_states: int, n_steps: int) -> tuple[int, int, int, float]:
    pairs = islice(sorted(combinations(range(n_states), 2), key=lambda pair: pair[1] - pair[0]), n_steps)
    edges = [edge for pair in pairs for edge in (pair, pair[::-1])]
    transitions = [{"name": f"k{a}_{b}", "from": f"S{a}", "to": f"S{b}", "rate": 100.0 + a} for a, b in edges]
    section = parse_mechanism({"open": ["S0"], "transitions": transitions})
    return n_states, len(edges), n_steps - n_states + 1, seconds(lambda: Mechanism(section)) * 1e3


def commands() -> Iterator[tuple[str, float, float]]:
    for command in ("check", "show"):
        for case in ("ch82", "achr", "glyr"):
            runs = [
                [process(program, command, f"{case}.toml", cwd=CASES) for _ in range(3)]
                for program in ("openshut", "hjcfit")
            ]
            if any(run.status for each in runs for run in each):
                raise RuntimeError(f"{command} {case} failed")
            ours, theirs = (float(np.median([run.seconds for run in each])) for each in runs)
            yield f"{command} {case}", ours, theirs


def main() -> None:
    cases = [("CH82", None), (ACHR, None), (GLYR, None), (ACHR, 5e-6)]
    header = ["mechanism", "openshut (µs)", "scalcs (µs)", "times faster"]
    table("From free rates to all rates", header, (constraints(*case) for case in cases))
    sizes = [(10, 12), (30, 50), (100, 500)]
    table("Building a mechanism", ["states", "rates", "cycles", "ms"], (building(*size) for size in sizes))
    table("Whole commands", ["command", "openshut (s)", "hjcfit (s)"], commands())
