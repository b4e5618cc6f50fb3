"""What is allowed in a specification but deserves a word, so that no setting is dropped in silence."""

from collections.abc import Iterator, Mapping

from core.channel.mechanism import Mechanism
from core.channel.sources import guesses_outside_limits
from core.spec import Spec, section_json
from core.validation import listed

_SEARCH_KEYS = {
    **dict.fromkeys(("restarts", "maxiter", "xatol", "fatol"), ("scipy",)),
    **dict.fromkeys(("log_params", "options"), ("simplex", "scipy")),
    **dict.fromkeys(("starts", "seed", "keep"), ("auto",)),
}
_SAMPLER_KEYS = {
    **dict.fromkeys(("n", "burnin"), ("nuts", "adaptive", "mwg", "rwm", "mala", "smmala")),
    **dict.fromkeys(("covariance", "mixture"), ("adaptive",)),
    "log_space": ("adaptive", "mwg"),
    "max_seconds": ("auto",),
}
"""The searches, and the samplers, that read each key which not all of them read."""


def notes_on(spec: Spec, mechanism: Mechanism) -> list[str]:
    return [*_on_rates(spec, mechanism), *_on_concentrations(spec), *_on_settings(spec)]


def _on_rates(spec: Spec, mechanism: Mechanism) -> Iterator[str]:
    section = spec.mechanism
    if not mechanism.reversible and section.mr is not False and not section.cycles:
        yield "This mechanism is stored with a cycle that is not held to microscopic reversibility. mr = true holds it."
    for _, phrase in guesses_outside_limits(mechanism):
        yield f"The guess {phrase}. Fits and chains start at the limit."
    roles = dict(zip(mechanism.rate_names, mechanism.roles, strict=True))
    if derived := [name for name in section.rates if roles[name] in ("tied", "mr")]:
        yield f"mechanism.rates has no effect on {listed(derived)}, which constraints set."
    if outside := mechanism.outside_limits(mechanism.rates(mechanism.guess)):
        yield f"At the guess, constraints put these rates outside their limits: {listed(outside)}."


def _on_concentrations(spec: Spec) -> Iterator[str]:
    for i, data in enumerate(spec.data):
        highest = max(data.conc.values(), default=0) if isinstance(data.conc, Mapping) else data.conc
        if highest > 1:
            yield f"data[{i}].conc is {highest:g} M. Concentrations are molar: {highest:g} µM is {highest:g}e-6."


def _on_settings(spec: Spec) -> Iterator[str]:
    if unused := [f"likelihood.{key}" for key in section_json(spec.likelihood) if key != "nmax"]:
        yield f"No effect: {listed(unused)}. Roots are always found to full precision."
    for section, choice, used_by in (("search", "method", _SEARCH_KEYS), ("mcmc", "sampler", _SAMPLER_KEYS)):
        chosen, given = getattr(getattr(spec, section), choice), section_json(getattr(spec, section))
        if unused := [f"{section}.{key}" for key in given if chosen not in used_by.get(key, (chosen,))]:
            yield f'No effect with {choice} = "{chosen}": {listed(unused)}.'
    if spec.mechanism.mr_cycle is not None and not isinstance(spec.mechanism.mr, str):
        yield "No effect: mechanism.mr_cycle, which goes with an `mr` that is one name."
