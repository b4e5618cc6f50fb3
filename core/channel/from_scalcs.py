"""Mechanisms of scalcs, with their constraints. What has no exact counterpart here is refused by name."""

from typing import Any

import numpy as np

from core.channel.stored import Stored, distinct_names
from core.errors import InputError
from core.spec import parse_mechanism
from core.types import Json
from core.validation import suggestion

SAMPLES = (
    "CO",
    "CCO",
    "CCOB",
    "CCOD",
    "CH82",
    "CH82_reduced",
    "CHME97",
    "RFO",
    "RFFOO",
    "AChR_diamond",
    "AChR_diamond_desens",
    "AChR_diamond_short_mono",
    "load_AChR_diamond_independent_binding",
    "GlyR_flip",
    "load_GlyR_flip_independent_binding",
    "fully_connected_cycle",
    "six_cycles_mec",
)
"""The only functions of `scalcs.samples.samples` that a specification can name."""


def stored_sample(name: str) -> Stored:
    if name not in SAMPLES:
        raise InputError("mechanism.sample", f"there is no sample {name!r}. {suggestion(name, SAMPLES)}")
    from scalcs.samples import samples

    return stored_from_scalcs(getattr(samples, name)())


def stored_from_scalcs(mec: Any) -> Stored:
    """`mec` is only read. It may be the pair that scalcs' `load_…` samples return."""
    mec = mec[0] if isinstance(mec, tuple) else mec
    if not hasattr(mec, "Rates"):
        raise TypeError(f"expected a mechanism of openshut or of scalcs, not {type(mec).__name__}")
    edges = [(rate.State1.name, rate.State2.name) for rate in mec.Rates]
    names = distinct_names([rate.name for rate in mec.Rates], [f"{a}→{b}" for a, b in edges])
    rates = dict(zip(names, mec.Rates, strict=True))
    derived = {i: _derived(cycle, edges, names) for i, cycle in enumerate(mec.Cycles) if cycle.mrconstr}
    section = {
        "open": [state.name for state in mec.States[: mec.kA]],
        "shut": [state.name for state in mec.States[mec.kA :]],
        "transitions": [_transition(name, rate) for name, rate in rates.items()],
        "cycles": [list(cycle.states) for cycle in mec.Cycles],
        "fixed": {name: _value(rate) for name, rate in rates.items() if _held(rate) and name not in derived.values()},
        "tied": {name: _tie(name, rate, names) for name, rate in rates.items() if rate.is_constrained},
        "limits": {name: np.ravel(rate.limits).astype(float).tolist() for name, rate in rates.items()},
        "ec50": _ec50(mec, names),
    }
    title = mec.mtitle.decode("latin-1") if isinstance(mec.mtitle, bytes) else mec.mtitle
    return Stored(title.strip(), parse_mechanism(section), derived)


def _value(rate: Any) -> float:
    return float(np.ravel(rate.rateconstants)[0])


def _held(rate: Any) -> bool:
    """A rate flagged `mr` that no cycle derives is never changed by scalcs."""
    return bool((rate.fixed or rate.mr) and not rate.is_constrained and not rate.ec50_constrained)


def _transition(name: str, rate: Any) -> Json:
    from scalcs.mechanism import identity, multiply

    ligand = rate.effectors if isinstance(rate.effectors, str) else rate.effectors[0]
    if rate.func is not (multiply if ligand else identity) or ligand == "v":
        reason = "depends on voltage or has its own rate function; a rate is constant, or proportional to one ligand"
        raise InputError("mechanism", f"{name} {reason}")
    return {"name": name, "from": rate.State1.name, "to": rate.State2.name, "rate": _value(rate), "ligand": ligand}


def _tie(name: str, rate: Any, names: list[str]) -> Json:
    from scalcs.mechanism import constrain_rate_multiple

    if rate.constrain_func is not constrain_rate_multiple:
        raise InputError("mechanism", f"{name} has its own constraint function; use constrain_rate_multiple")
    return {"to": names[rate.constrain_args[0]], "times": float(rate.constrain_args[1])}


def _derived(cycle: Any, edges: list[tuple[str, str]], names: list[str]) -> str:
    if tuple(cycle.mrconstr) not in edges:
        raise InputError("mechanism", f"a cycle derives the rate {cycle.mrconstr}, which the mechanism does not have")
    return names[edges.index(tuple(cycle.mrconstr))]


def _ec50(mec: Any, names: list[str]) -> Json | None:
    constraint = mec._ec50_constraint
    if constraint is None:
        return None
    if constraint["tres"] or mec.fastblock:
        raise InputError("mechanism", "an EC50 constraint must be the ideal one, with no dead time and no fast block")
    return {"rate": names[constraint["nrate"]], "value": constraint["ec50"], "ligand": constraint["eff"]}
