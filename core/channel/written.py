"""A mechanism in full: as a section to edit, and as JSON to show."""

import numpy as np

from core.channel.mechanism import Mechanism, default_limits
from core.channel.scheme import states_in_use
from core.spec import MechanismSpec, parse_mechanism, section_json
from core.types import Json


def written_out(mechanism: Mechanism) -> MechanismSpec:
    """Free rates start at the guess, brought within their limits as a fit would. The others show their values there."""
    section = section_json(mechanism.section)
    values = mechanism.rates(mechanism.guess)
    shown = np.array([float(f"{value:.6g}") for value in values])
    shown[mechanism.free] = np.clip(mechanism.guess, mechanism.lower, mechanism.upper)
    shut = mechanism.states[mechanism.n_open :]
    in_order = shut == tuple(state for state in states_in_use(mechanism.section) if state in shut)
    limits = zip(mechanism.rate_names, mechanism.ligands, mechanism.limits.tolist(), strict=True)
    rewritten = {
        "shut": () if in_order else shut,
        "transitions": [each | {"rate": k} for each, k in zip(section["transitions"], shown.tolist(), strict=True)],
        "rates": {},
        "limits": {name: pair for name, ligand, pair in limits if tuple(pair) != default_limits(ligand)},
        "nfree": None,
    }
    return parse_mechanism(section | rewritten | _reversibility(mechanism))


def _reversibility(mechanism: Mechanism) -> Json:
    """Names the derived rates, so that reordering the transitions cannot move the prior."""
    derived = [name for name, role in zip(mechanism.rate_names, mechanism.roles, strict=True) if role == "mr"]
    if mechanism.reversible:
        return {"mr": derived or None, "cycles": ()}
    return {"mr": derived or None} if mechanism.section.cycles else {"mr": False}


def description(mechanism: Mechanism) -> Json:
    values = mechanism.rates(mechanism.guess)
    return {
        "title": mechanism.title,
        "states": [{"name": name, "open": i < mechanism.n_open} for i, name in enumerate(mechanism.states)],
        "ligands": list(mechanism.ligand_names),
        "rates": [_rate(mechanism, i, value) for i, value in enumerate(values.tolist())],
        "free_names": list(mechanism.free_names),
        "reversible": mechanism.reversible,
    }


def _rate(mechanism: Mechanism, i: int, value: float) -> Json:
    transition = mechanism.section.transitions[i]
    return {
        "name": transition.name,
        "from": transition.source,
        "to": transition.target,
        "value": value,
        "unit": mechanism.units[i],
        "ligand": transition.ligand,
        "limits": mechanism.limits[i].tolist(),
        "role": mechanism.roles[i],
        "rule": _rule(mechanism, i),
    }


def _rule(mechanism: Mechanism, i: int) -> str:
    role, section = mechanism.roles[i], mechanism.section
    if role == "ec50" and section.ec50:
        return f"from an EC50 of {section.ec50.value:g} M"
    if role == "tied":
        tie = section.tied.get(mechanism.rate_names[i])
        return f"{tie.times:g} × {tie.to}" if tie else "from a rate that is tied to it"
    return "from microscopic reversibility" if role == "mr" else role
