"""The concentration–response curve, over a range that holds both its rise and the records."""

from collections.abc import Mapping, Sequence

import numpy as np

from core.channel.mechanism import Mechanism
from core.channel.popen import DoseResponse, chosen_ligand
from core.channel.record import Record
from core.types import Json, Vector

POINTS = 61


def ligand_of(mechanism: Mechanism, asked: str | None) -> str | None:
    """The ligand asked for, or else the one that alone opens the channel most at the guess."""
    if asked is not None or len(mechanism.ligand_names) < 2:
        return chosen_ligand(mechanism, asked, "options.ligand")
    rates = mechanism.rates(mechanism.guess)
    return max(mechanism.ligand_names, key=lambda name: DoseResponse(mechanism, rates, name).max_popen())


class Curve:
    """Popen with no dead time, and with any other ligand absent. The range is set at the free rates `central`."""

    def __init__(self, mechanism: Mechanism, ligand: str, records: Sequence[Record], central: Vector) -> None:
        self.mechanism, self.ligand, self.records = mechanism, ligand, records
        self.response = DoseResponse(mechanism, mechanism.rates(central), ligand)
        ec50 = self.response.ec50()
        marks = [conc for conc in (ec50 / 30, ec50 * 100, *map(self._alone, records)) if conc > 0] or [1e-9, 1e-3]
        self.conc = np.geomspace(min(marks) / 3, max(marks) * 3, POINTS)

    def _alone(self, record: Record) -> float:
        """The ligand's concentration in a record, or 0 if another ligand is present."""
        if not isinstance(record.conc, Mapping):
            return record.conc
        return (
            0.0 if any(conc for name, conc in record.conc.items() if name != self.ligand) else record.conc[self.ligand]
        )

    def at(self, free: Vector) -> Json:
        response = self.response.at(self.mechanism.rates(free))
        return {
            "popen": np.array([response.popen(conc) for conc in self.conc]),
            "ec50": response.ec50(),
            "max_popen": response.max_popen(),
            "hill_slope": response.hill_slope(),
        }

    def describe(self) -> Json:
        """`records` gives the index and concentration of those that measure Popen: groups of one channel throughout."""
        alone = ((i, self._alone(record)) for i, record in enumerate(self.records) if record.tcrit is None)
        return {"ligand": self.ligand, "conc": self.conc, "records": [pair for pair in alone if pair[1]]}
