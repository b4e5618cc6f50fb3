"""The specification of an analysis: one model for the TOML file, the REST body and the stored job.

Units are seconds, molar, s⁻¹ and M⁻¹s⁻¹. Only what needs neither records nor a mechanism is checked here.
"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    StringConstraints,
    field_validator,
    model_validator,
)

from core import limits
from core.errors import InputError
from core.toml_text import read_toml, write_toml
from core.types import Json
from core.validation import NonNegative, Number, Positive, Section, Whole, validated


def _ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise InputError("", f"the first number must be below the second, not [{pair[0]:g}, {pair[1]:g}]")
    return pair


def _bounded(pair: Any) -> Any:
    """No search, prior or JSON can hold an infinite limit, so one far above any real rate stands for it."""
    return [1e15 if limit == math.inf else limit for limit in pair] if isinstance(pair, list) else pair


_PRINTABLE = r"^[^\x00-\x1f\x7f-\x9f]*$"
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.MAX_NAME_LENGTH, pattern=_PRINTABLE)
]
File = Annotated[str, StringConstraints(min_length=1, max_length=1000, pattern=_PRINTABLE)]
States = Annotated[tuple[Name, ...], Field(max_length=limits.MAX_STATES)]
Span = Annotated[tuple[NonNegative, NonNegative], AfterValidator(_ascending)]
Evaluations = Annotated[Whole, Field(ge=1, le=limits.MAX_EVALUATIONS)]
Iterations = Annotated[Whole, Field(ge=1, le=limits.MAX_ITERATIONS)]
Value = TypeVar("Value")
ByRate = Annotated[dict[Name, Value], Field(max_length=limits.MAX_RATES)]
Seed = Annotated[Whole, Field(ge=0, le=2**63 - 1)]


class DataSpec(Section):
    """One record, and how to cut it into groups. `vectors` is `chs` by default where there is a `tcrit`."""

    record: File
    conc: NonNegative | dict[Name, NonNegative]
    tres: Positive
    tcrit: Positive | Literal["auto"] | None = None
    vectors: Literal["chs", "equilibrium"]
    max_open: Positive | None = None
    exclude: Annotated[tuple[Span, ...], Field(max_length=limits.MAX_EXCLUDED_SPANS)] = ()
    format: Name | None = None
    time_unit: Name | None = None
    columns: Annotated[tuple[Name, ...], Field(max_length=100)] | Annotated[str, Field(max_length=1000)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_vectors(cls, table: Any) -> Any:
        if not isinstance(table, Mapping) or table.get("vectors") is not None:
            return table
        return {**table, "vectors": "equilibrium" if table.get("tcrit") is None else "chs"}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, time in (("tcrit", self.tcrit), ("max_open", self.max_open)):
            if isinstance(time, float) and time < self.tres:
                raise InputError(key, f"{time:g} s is shorter than tres ({self.tres:g} s). Both are in seconds.")
        if self.vectors == "chs" and self.tcrit is None:
            raise InputError("vectors", 'CHS vectors need a tcrit. Give one, or set vectors = "equilibrium".')
        return self


class TransitionSpec(Section):
    """A rate constant. With a `ligand` it is in M⁻¹s⁻¹, and that ligand's concentration multiplies it."""

    name: Name
    source: Name = Field(alias="from")
    target: Name = Field(alias="to")
    rate: NonNegative
    ligand: Name | None = None


class TieSpec(Section):
    """This rate is `times` the rate `to`."""

    to: Name
    times: Positive = 1.0


class EC50Spec(Section):
    """`rate` takes whatever value gives `ligand` an EC50 of `value`, with the other ligands at `conc` or absent."""

    rate: Name
    value: Positive
    ligand: Name | None = None
    conc: dict[Name, NonNegative] = Field(default_factory=dict)


class MechanismSpec(Section):
    """A sample, a `.mec` file or a list of transitions, with its guesses and constraints."""

    sample: Name | None = None
    mec_file: File | None = None
    mec_number: Annotated[Whole, Field(ge=1)] | None = None
    open: States = ()
    shut: States = ()
    transitions: Annotated[tuple[TransitionSpec, ...], Field(max_length=limits.MAX_RATES)] = ()
    mr: StrictBool | Name | Annotated[tuple[Name, ...], Field(max_length=limits.MAX_RATES)] | None = None
    mr_cycle: Annotated[Whole, Field(ge=0)] | None = None
    cycles: Annotated[tuple[States, ...], Field(max_length=limits.MAX_RATES)] = ()
    nfree: Annotated[Whole, Field(ge=0)] | None = None
    rates: ByRate[NonNegative] = Field(default_factory=dict)
    fixed: ByRate[NonNegative] = Field(default_factory=dict)
    tied: ByRate[TieSpec] = Field(default_factory=dict)
    limits: ByRate[Annotated[Span, BeforeValidator(_bounded)]] = Field(default_factory=dict)
    ec50: EC50Spec | None = None

    @property
    def mr_names(self) -> tuple[str, ...]:
        """The rates that `mr` names."""
        return (self.mr,) if isinstance(self.mr, str) else self.mr if isinstance(self.mr, tuple) else ()

    @field_validator("rates", "fixed", "tied", "limits", mode="before")
    @classmethod
    def _distinct(cls, table: Any) -> Any:
        """Names lose the padding that they have in a `.mec` file, so two keys can name one rate."""
        for name, count in Counter(str(key).strip() for key in table).items() if isinstance(table, Mapping) else ():
            if count > 1:
                raise InputError("", f"names {name[:80]!r} twice")
        return table

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [key for key in ("sample", "mec_file", "transitions") if getattr(self, key)]
        if len(given) != 1:
            raise InputError(
                "", f"needs one of sample, mec_file and transitions, and has {' and '.join(given) or 'none'}"
            )
        for key, needs in (("mec_number", "mec_file"), ("open", "transitions"), ("shut", "transitions")):
            if getattr(self, key) and needs not in given:
                raise InputError(key, f"goes only with {needs}")
        if self.transitions and not self.open:
            raise InputError("open", 'is required: list the open states, as in open = ["AR*"]')
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.mr_cycle is not None and self.transitions:
            raise InputError(
                "mr_cycle", "numbers the cycles of a sample or a .mec file. Use `cycles` to list your own."
            )
        if self.cycles and self.mr is False:
            raise InputError("cycles", "lists the cycles that are reversible, but mr = false says that none is")
        for name in self.fixed:
            if name in self.rates:
                raise InputError(f"rates.{name}", "is also in `fixed`, which gives its value. Remove one of the two.")
            if name in self.mr_names:
                raise InputError("mr", f"{name} is fixed, so reversibility cannot derive it as well")
        if self.ec50 and self.ec50.rate in (*self.fixed, *self.mr_names):
            raise InputError("ec50.rate", f"{self.ec50.rate} is in `fixed` or `mr`, so an EC50 cannot set it as well")
        return self


class SearchSpec(Section):
    """The search for the maximum of the likelihood."""

    method: Literal["auto", "simplex", "scipy"] = "auto"
    log_params: StrictBool = True
    maxfev: Evaluations = 20000
    restarts: Annotated[Whole, Field(ge=0, le=limits.MAX_STARTS)] = 0
    maxiter: Evaluations = 20000
    xatol: NonNegative = 1e-4
    fatol: NonNegative = 1e-4
    starts: Annotated[Whole, Field(ge=0, le=limits.MAX_STARTS)] = 24
    seed: Seed = 0
    keep: Literal["guess", "best"] = "guess"
    intervals: Literal["profile"] | None = None
    options: Annotated[dict[Name, StrictBool | Annotated[int, Field(strict=True)] | Number], Field(max_length=20)] = (
        Field(default_factory=dict)
    )


class LikelihoodSpec(Section):
    """The density is exact up to `nmax` dead times. The other keys tune hjcfit's root finder, and do nothing here."""

    nmax: Annotated[Whole, Field(ge=1, le=limits.MAX_NMAX)] = 3
    xtol: Number | None = None
    rtol: Number | None = None
    itermax: Whole | None = None
    lower_bound: Number | None = None
    upper_bound: Number | None = None


class PriorSpec(Section):
    """One free rate's prior, between its limits. For `lognormal`, ln(rate) has mean ln(`median`) and SD `sigma`."""

    kind: Literal["uniform", "loguniform", "lognormal"]
    median: Positive | None = None
    sigma: Positive | None = None

    @model_validator(mode="before")
    @classmethod
    def _kind_alone(cls, prior: Any) -> Any:
        return {"kind": prior} if isinstance(prior, str) else prior

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for key in ("median", "sigma"):
            if (getattr(self, key) is None) == (self.kind == "lognormal"):
                raise InputError(key, "a lognormal prior needs a median and a sigma, and no other prior takes them")
        return self


class McmcSpec(Section):
    """The chains. The properties are `n`, `burnin` and `chains`, with the defaults of the sampler."""

    sampler: Literal["auto", "nuts", "adaptive", "mwg", "rwm", "mala", "smmala"] = "auto"
    start: Literal["fit", "guess"] = "fit"
    n: Iterations | None = None
    burnin: Annotated[Whole, Field(ge=0, le=limits.MAX_ITERATIONS)] | None = None
    chains: Annotated[Whole, Field(ge=1, le=limits.MAX_CHAINS)] | None = None
    seed: Seed = 1
    ess: Annotated[Whole, Field(ge=1, le=limits.MAX_ESS)] = 400
    max_seconds: Annotated[Positive, Field(le=limits.MAX_SECONDS)] = 3600.0
    pilot_n: Iterations = 3000
    covariance: Literal["hessian", "identity"] = "hessian"
    mixture: Literal["sum", "choice"] = "sum"
    log_space: StrictBool | None = None
    prior: Literal["uniform", "loguniform"] = "uniform"
    priors: ByRate[PriorSpec] = Field(default_factory=dict)

    @property
    def n_iterations(self) -> int:
        return self.n or (2000 if self.sampler == "nuts" else 20000)

    @property
    def n_burnin(self) -> int:
        if self.burnin is not None:
            return self.burnin
        if self.sampler in ("adaptive", "mwg"):
            return 5000
        return min(self.n_iterations // 2, 1000 if self.sampler == "nuts" else 5000)

    @property
    def n_chains(self) -> int:
        return self.chains or (1 if self.sampler in ("adaptive", "mwg") else 4)

    @model_validator(mode="before")
    @classmethod
    def _default_sampler(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and table.get("n") is not None and "sampler" not in table:
            return {**table, "sampler": "adaptive"}
        return table

    @model_validator(mode="after")
    def _lengths(self) -> Self:
        if self.sampler != "auto" and self.n_burnin >= self.n_iterations:
            raise InputError("burnin", f"{self.n_burnin} leaves no draws, since n ({self.n_iterations}) includes it")
        if (total := self.n_iterations * self.n_chains) > limits.MAX_ITERATIONS:
            raise InputError(
                "n", f"the chains have {total:,} iterations in all; the limit is {limits.MAX_ITERATIONS:,}"
            )
        return self


class Spec(Section):
    """A whole specification."""

    title: Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")] = ""
    data: Annotated[tuple[DataSpec, ...], Field(max_length=limits.MAX_RECORDS)] = ()
    mechanism: MechanismSpec
    search: SearchSpec = Field(default_factory=SearchSpec)
    likelihood: LikelihoodSpec = Field(default_factory=LikelihoodSpec)
    mcmc: McmcSpec = Field(default_factory=McmcSpec)

    @field_validator("data", mode="before")
    @classmethod
    def _several(cls, data: Any) -> Any:
        """One record may be a plain `[data]` table."""
        return [data] if isinstance(data, Mapping) else data

    def to_json(self) -> Json:
        """Defaults are left out, except those that hjcfit's results always have. `parse_spec` gives back an equal."""
        document = section_json(self)
        document["search"] = self.search.model_dump(include={"method", "log_params", "maxfev"}) | section_json(
            self.search
        )
        if self.mcmc.n is not None:
            document["mcmc"] = {"sampler": self.mcmc.sampler} | document["mcmc"]
        return {key: document[key] for key in Spec.model_fields if document.get(key)}

    def to_toml(self) -> str:
        return write_toml(self.to_json())

    def changed(self, section: str, **keys: Any) -> "Spec":
        """A checked copy with some keys of one section replaced, as in `spec.changed("mcmc", chains=8)`."""
        document = self.to_json()
        return parse_spec(document | {section: document.get(section, {}) | keys})

    def starting_at(self, rates: Mapping[str, float]) -> "Spec":
        """A copy with these free rates as its guess."""
        return self.changed("mechanism", rates=self.mechanism.rates | {name: float(k) for name, k in rates.items()})


def section_json(section: Section) -> Json:
    """A section as it would be written, without the keys that have their defaults."""
    return section.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def parse_spec(document: object) -> Spec:
    return validated(Spec, document)


def parse_mechanism(section: object) -> MechanismSpec:
    return validated(MechanismSpec, section, "mechanism")


def read_spec(toml: bytes, name: str = "") -> Spec:
    """`name` is for errors in the text, which have a line but no key."""
    try:
        document = read_toml(toml)
    except InputError as error:
        raise InputError(", ".join(filter(None, (name, error.place))), error.reason) from None
    return parse_spec(document)
