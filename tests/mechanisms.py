"""Mechanisms and `.mec` files for tests."""

import struct

import numpy as np

from core.channel.sources import build_mechanism
from core.spec import parse_mechanism


def transitions(*steps):
    """From (name, from, to, rate) or (name, from, to, rate, ligand)."""
    return [dict(zip(("name", "from", "to", "rate", "ligand"), step, strict=False)) for step in steps]


def built(section, files=None):
    return build_mechanism(parse_mechanism(section), (files or {}).__getitem__)


BINDING = {
    "open": ["AR*"],
    "transitions": transitions(
        ("kon", "R", "AR", 1e8, "ACh"),
        ("koff", "AR", "R", 2000),
        ("beta", "AR", "AR*", 15000),
        ("alpha", "AR*", "AR", 500),
    ),
}
BLOCKED = {
    "open": ["AR*"],
    "transitions": BINDING["transitions"] + transitions(("kb", "AR*", "B", 2e7, "QX"), ("ku", "B", "AR*", 4000)),
}
_TRIANGLE = ("ab", "ba", "bc", "cb", "ca", "ac")
TRIANGLE = {
    "open": ["a"],
    "transitions": transitions(*((a + b, a, b, 10.0 * i + 10) for i, (a, b) in enumerate(_TRIANGLE))),
}


def random_section(rng, n_states, n_cycles):
    """A random tree with `n_cycles` more steps, every step two-way, listed in a random order."""
    pairs = [(int(rng.integers(i)), i) for i in range(1, n_states)]
    others = [(i, j) for j in range(n_states) for i in range(j) if (i, j) not in pairs]
    pairs += [others[i] for i in rng.permutation(len(others))[:n_cycles]]
    steps = [(f"k{a}_{b}", f"S{a}", f"S{b}", 10 ** rng.uniform(1, 4)) for pair in pairs for a, b in (pair, pair[::-1])]
    return {"open": ["S0"], "transitions": transitions(*(steps[i] for i in rng.permutation(len(steps))))}


def occupancies(q):
    """By least squares, which the product does not use."""
    return np.linalg.lstsq(np.vstack([q.T / np.abs(q).max(), np.ones(len(q))]), np.eye(len(q) + 1)[-1], rcond=None)[0]


def mec_entry(section, number=1, title="test", ties=(), voltage=(), n_named=None, state_names=None, fast=0):
    """An entry of a version 200 file, as the DCPROGS programs write it. Ties are (rate, base, factor)."""
    rates = {each["name"]: each for each in section["transitions"]}
    states = list(dict.fromkeys(section["open"] + [each["from"] for each in rates.values()]))
    bound = [name for name, each in rates.items() if each.get("ligand")]
    ligands = list(dict.fromkeys(rates[name]["ligand"] for name in bound))
    named, state_names = list(rates)[:n_named], state_names or states

    def ints(*values):
        return struct.pack(f"<{len(values)}i", *values)

    def ends(names):
        return ints(*(states.index(rates[name][end]) + 1 for end in ("from", "to") for name in names))

    def texts(width, names):
        return b"".join(name.encode().ljust(width) for name in names)

    k, n_open = len(states), len(section["open"])
    return b"".join(
        [
            ints(200, number) + texts(74, [title]) + ints(k, n_open, k - n_open - 1, 1, 0) + texts(74, ["rates"]),
            ints(2, 3, len(rates), len(rates) // 2, len(bound), len(ligands), 1, 1, 0) + struct.pack("<f", -80),
            ints(len(voltage), fast, bool(ties), len(named), len(ties), len(state_names)) + b"--" * 6,
            ends(rates) + struct.pack(f"<{len(rates)}d", *(each["rate"] for each in rates.values())),
            texts(10, named) + texts(20, ligands) + ints(*[0] * k * len(ligands)),
            ends(bound) + ints(*(ligands.index(rates[name]["ligand"]) + 1 for name in bound)),
            struct.pack("<d", 5e-11) * n_open + ends(voltage) + struct.pack("<f", 40) * len(voltage) + bytes(52),
            ends([tie[0] for tie in ties]) + ends([tie[1] for tie in ties]),
            struct.pack(f"<{len(ties)}f", *(tie[2] for tie in ties)) + texts(10, state_names) + bytes(24),
        ]
    )


def mec_file(*entries):
    starts = 17 + 4 * len(entries) + np.cumsum([0, *map(len, entries)])
    return struct.pack(f"<{4 + len(entries)}i", 200, len(entries), starts[-1], 0, *starts[:-1]) + b"".join(entries)
