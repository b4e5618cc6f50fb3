"""From a specification's `[mechanism]` section to a mechanism, whichever of the three sources it names."""

import numpy as np

from core.channel.from_scalcs import stored_sample
from core.channel.mechanism import ROUNDING, Mechanism
from core.errors import InputError
from core.spec import MechanismSpec
from core.spec_files import Reader, read_named
from core.validation import listed


def build_mechanism(section: MechanismSpec, read: Reader) -> Mechanism:
    """The mechanism of `section`, checked as far as can be without records."""
    mechanism = _loaded(section, read)
    if section.nfree is not None and section.nfree != len(mechanism.free):
        found = f"{len(mechanism.free)} rates are free: {listed(mechanism.free_names)}"
        raise InputError("mechanism.nfree", f"is {section.nfree}, but {found}")
    _check_guess(mechanism)
    return mechanism


def guesses_outside_limits(mechanism: Mechanism) -> list[tuple[int, str]]:
    """Each such free rate's index among all rates, and a phrase that says so."""
    guess, lower, upper = mechanism.guess, mechanism.lower, mechanism.upper
    return [
        (i, f"{mechanism.rate_names[i]} = {k:g} {mechanism.units[i]} is outside its limits, {low:g} to {high:g}")
        for i, k, low, high in zip(mechanism.free.tolist(), guess, lower, upper, strict=True)
        if not low * (1 - ROUNDING) <= k <= high * (1 + ROUNDING)
    ]


def _loaded(section: MechanismSpec, read: Reader) -> Mechanism:
    if section.sample:
        return stored_sample(section.sample).build(section)
    if section.mec_file:
        from core.channel.mec import stored_mec

        return stored_mec(read_named(read, section.mec_file, "mechanism.mec_file"), section.mec_number).build(section)
    mechanism = Mechanism(section)
    for i, phrase in guesses_outside_limits(mechanism):
        unbound = "" if mechanism.ligands[i] else ", or name its `ligand` if it is an association rate"
        raise InputError(mechanism.place_of_guess(i), f"{phrase}. Change it, widen `limits`{unbound}.")
    return mechanism


def _check_guess(mechanism: Mechanism) -> None:
    try:
        rates = mechanism.rates(mechanism.guess)
    except ArithmeticError as error:
        raise InputError("mechanism.ec50.value", f"at the guess, {error}") from None
    for i in np.flatnonzero(~np.isfinite(rates)):
        raise InputError("mechanism", f"the constraints make {mechanism.rate_names[i]} infinite at the guess")
