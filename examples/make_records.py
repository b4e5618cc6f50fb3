"""Simulate the records that example.toml names. Run: python examples/make_records.py"""

from pathlib import Path

from core.channel.formats import write_recording
from core.channel.mechanism import Mechanism
from core.channel.simulate import simulate
from core.spec import read_spec

TRUE_RATES = {"koff1": 3000, "kon2": 1e8, "beta1": 60, "alpha1": 5000, "beta2": 15000, "alpha2": 800}
INTERVALS = 4001
SEED = 1


def main() -> None:
    folder = Path(__file__).parent
    spec = read_spec((folder / "example.toml").read_bytes())
    mechanism = Mechanism(spec.mechanism)
    rates = mechanism.rates([TRUE_RATES[name] for name in mechanism.free_names])
    for i, data in enumerate(spec.data):
        recording = simulate(mechanism.q(rates, data.conc), mechanism.n_open, INTERVALS, seed=[SEED, i])
        (folder / data.record).write_bytes(write_recording(recording, "dwt"))


if __name__ == "__main__":
    main()
