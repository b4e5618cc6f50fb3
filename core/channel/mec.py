"""DCPROGS `.mec` files: mechanisms with their rates, ligands, cycles and stored constraints.

The layout is the one that GETQD, of the DCPROGS Fortran programs, documents. A header gives the byte at which each
entry starts. An entry is a block of counts followed by arrays of those lengths. States and bytes count from 1.
"""

import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

from core.channel.stored import Stored, distinct_names
from core.errors import InputError
from core.limits import MAX_MEC_BYTES, MAX_MEC_ENTRIES, MAX_MEC_RATES, MAX_STATES
from core.spec import parse_mechanism
from core.types import Json
from core.validation import listed

PLACE = "mechanism.mec_file"
VERSIONS = (102, 103, 200, 201)
LIMITS = {False: (1e-15, 1e6), True: (1e-15, 1e9)}
"""By whether a rate binds a ligand. A file stores none; these are what scalcs, and so hjcfit, gives its rates."""

Edge = tuple[int, int]


class Entry(NamedTuple):
    """The fixed-length start of an entry, in the order stored. `arrays_at` is where the rest begins."""

    version: int
    number: int
    title: bytes
    n_states: int
    n_open: int
    rates_title: bytes
    drawing_rows: int
    drawing_columns: int
    n_rates: int
    n_binding: int
    n_ligands: int
    n_cycles: int
    n_voltage: int
    fast_binding: int
    n_named: int
    n_ties: int
    n_state_names: int
    arrays_at: int

    @property
    def name(self) -> str:
        return _text(self.title)


_ENTRY = struct.Struct("<2i74s2i12x74s3i4x2i8xi4x2i4x3i")


@dataclass
class _Cursor:
    data: bytes
    at: int

    def take(self, code: str, count: int) -> tuple[Any, ...]:
        size = count * struct.calcsize(code)
        if count < 0 or not 0 <= self.at <= len(self.data) - size:
            raise InputError(PLACE, f"is cut short or damaged at byte {self.at}")
        self.at += size
        return struct.unpack_from(f"<{count}{code}", self.data, self.at - size)

    def texts(self, width: int, count: int) -> list[str]:
        return [_text(self.take("s", width)[0]) for _ in range(count)]

    def edges(self, count: int) -> list[Edge]:
        return list(zip(self.take("i", count), self.take("i", count), strict=True))


def entries(data: bytes) -> dict[int, Entry]:
    """By mechanism number. Of several sets of rates for one mechanism, the last counts, as in hjcfit."""
    if len(data) > MAX_MEC_BYTES:
        raise InputError(PLACE, f"a .mec file may have at most {MAX_MEC_BYTES:,} bytes")
    if len(data) < 16 or (header := struct.unpack_from("<2i", data))[0] not in VERSIONS:
        raise InputError(PLACE, f"is not a DCPROGS .mec file of a known version ({listed(list(map(str, VERSIONS)))})")
    if not 1 <= header[1] <= MAX_MEC_ENTRIES:
        raise InputError(PLACE, f"claims {header[1]} entries; a .mec file has 1 to {MAX_MEC_ENTRIES}")
    found: dict[int, Entry] = {}
    for start in _Cursor(data, 16).take("i", header[1]):
        cursor = _Cursor(data, start - 1)
        entry = Entry._make((*_ENTRY.unpack(cursor.take("s", _ENTRY.size)[0]), cursor.at))
        found[entry.number] = entry
    return found


def stored_mec(data: bytes, number: int | None) -> Stored:
    """Mechanism `number`, which may be left out if the file has only one."""
    found = entries(data)
    if number is None and len(found) == 1:
        (number,) = found
    if number not in found:
        choices = listed([f"{n} ({entry.name})" for n, entry in found.items()])
        fault = "is required" if number is None else f"is {number}"
        raise InputError("mechanism.mec_number", f"{fault}, and the file holds {choices}")
    return stored_entry(data, found[number])


def stored_entry(data: bytes, entry: Entry) -> Stored:
    """An entry that cannot be read rightly is refused, by its number and title."""
    try:
        stored = Stored(entry.name, parse_mechanism(_section(_Cursor(data, entry.arrays_at), entry)), {})
        stored.build()
    except InputError as error:
        raise InputError(PLACE, f"mechanism {entry.number} ({entry.name}): {error.reason}") from None
    return stored


def _section(cursor: _Cursor, entry: Entry) -> Json:
    _check_counts(entry)
    cursor.take("x", 2 * entry.drawing_rows * entry.drawing_columns)
    edges, values = cursor.edges(entry.n_rates), cursor.take("d", entry.n_rates)
    stored_names = cursor.texts(10, entry.n_named) + [""] * (entry.n_rates - entry.n_named)
    ligands = _ligands(cursor, entry)
    cursor.take("d", entry.n_open)
    cycles = _cycles(cursor, entry)
    by_voltage = cursor.edges(entry.n_voltage)
    cursor.take("f", entry.n_voltage + 4 + 9)
    ties = list(
        zip(cursor.edges(entry.n_ties), cursor.edges(entry.n_ties), cursor.take("f", entry.n_ties), strict=True)
    )
    states = _states(cursor, entry)
    try:
        labels = distinct_names(stored_names, [f"{states[a]}→{states[b]}" for a, b in edges])
        names = dict(zip(edges, labels, strict=True))
        _check_supported(entry, [names[edge] for edge in by_voltage])
        ligands = {edge: ligands[base] for edge, base, _ in ties if base in ligands} | ligands
        tied = {names[edge]: {"to": names[base], "times": float(f"{times:.7g}")} for edge, base, times in ties}
        return {
            "open": list(states.values())[: entry.n_open],
            "shut": list(states.values())[entry.n_open :],
            "transitions": [
                {"name": name, "from": states[a], "to": states[b], "rate": value, "ligand": ligands.get((a, b))}
                for name, (a, b), value in zip(labels, edges, values, strict=True)
            ],
            "cycles": [[states[state] for state in cycle] for cycle in cycles],
            "fixed": {name: 0 for name, value in zip(labels, values, strict=True) if value == 0 and name not in tied},
            "tied": tied,
            "limits": {names[edge]: LIMITS[edge in ligands] for edge in (*edges, *ligands)},
        }
    except KeyError as error:
        raise InputError(
            PLACE, f"is damaged: it refers to a state or transition {error} that it does not have"
        ) from None


def _check_counts(entry: Entry) -> None:
    if entry.version not in VERSIONS:
        raise InputError(PLACE, f"is damaged, or of an unknown version ({entry.version})")
    counts = {
        "states": (entry.n_states, MAX_STATES),
        "open states": (entry.n_open, entry.n_states),
        "rates": (entry.n_rates, MAX_MEC_RATES),
        "named rates": (entry.n_named, entry.n_rates),
        "association rates": (entry.n_binding, entry.n_rates),
        "ligands": (entry.n_ligands, MAX_STATES),
        "cycles": (entry.n_cycles, MAX_STATES),
        "voltage-dependent rates": (entry.n_voltage, entry.n_rates),
        "constraints": (entry.n_ties, entry.n_rates),
    }
    for what, (count, most) in counts.items():
        if not 0 <= count <= most:
            raise InputError(PLACE, f"claims {count} {what}; the limit is {most}")


def _check_supported(entry: Entry, by_voltage: list[str]) -> None:
    advice = "Write the mechanism out in the specification, with the rates of your experiment."
    if by_voltage:
        raise InputError(
            PLACE, f"has voltage-dependent rates ({listed(by_voltage)}), which are not supported. {advice}"
        )
    if entry.fast_binding:
        raise InputError(PLACE, f"treats binding as infinitely fast, which is not supported. {advice}")


def _ligands(cursor: _Cursor, entry: Entry) -> dict[Edge, str]:
    names = distinct_names(cursor.texts(20, entry.n_ligands), [f"ligand{i + 1}" for i in range(entry.n_ligands)])
    cursor.take("i", entry.n_ligands * entry.n_states)
    edges, numbers = cursor.edges(entry.n_binding), cursor.take("i", entry.n_binding)
    if not all(1 <= number <= len(names) for number in numbers):
        raise InputError(PLACE, "is damaged: a rate binds a ligand that it does not have")
    return {edge: names[number - 1] for edge, number in zip(edges, numbers, strict=True)}


def _cycles(cursor: _Cursor, entry: Entry) -> list[tuple[int, ...]]:
    lengths = cursor.take("i", entry.n_cycles)
    if not all(0 <= length <= entry.n_states for length in lengths):
        raise InputError(PLACE, "is damaged: a cycle is longer than the mechanism")
    cycles = [cursor.take("i", length) for length in lengths]
    cursor.take("i", sum(lengths))
    return cycles


def _states(cursor: _Cursor, entry: Entry) -> dict[int, str]:
    """A mechanism of independent subunits stores names for the subunits' states only, so its states are numbered."""
    k = entry.n_states
    names = cursor.texts(10, k) if entry.n_state_names == k else [""] * k
    return dict(enumerate(distinct_names(names, [str(i + 1) for i in range(k)]), start=1))


def _text(stored: bytes) -> str:
    return "".join(filter(str.isprintable, stored.split(b"\0")[0].decode("latin-1"))).strip()
