"""What a fit's result amounts to, in plain words."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from core.inference.optimize import SAME_HEIGHT
from core.types import Json
from core.validation import listed

STRAY = 10.0
"""An interval is a stray if its ln density is this far below that expected of the worst in so many."""


class Finding(NamedTuple):
    """Something that the user should know, and what to do about it."""

    reason: str
    advice: str = ""


def verdict_of(headline: str, findings: list[Finding]) -> Json:
    advice = dict.fromkeys(finding.advice for finding in findings if finding.advice)
    return {"headline": headline, "reasons": [finding.reason for finding in findings], "advice": list(advice)}


def fit_verdict(result: Json) -> Json:
    findings = [*on_higher_maximum(result), *_on_search(result), *_on_rates(result), *on_stray_intervals(result)]
    return verdict_of(_headline(result), findings)


def on_higher_maximum(result: Json) -> Iterator[Finding]:
    if (higher := result["higher_maximum"]) is None:
        return
    pairs = zip(result["fit"]["free_names"], higher["free_values"], strict=True)
    reason = (
        f"Another maximum is {higher['gain']:.4g} higher in ln L, at {listed([f'{n} = {x:.4g}' for n, x in pairs])}."
    )
    for best in higher["explains"][:1]:
        reason += (
            f" It gains most ({best['gain']:.4g}) on the {best['intervals']:,} {best['kind']} times between "
            f"{_duration(best['from'])} and {_duration(best['to'])} in record {best['record'] + 1}."
        )
    yield Finding(
        reason,
        "Judge whether the higher maximum's rates make sense: the highest need not be the right one. To adopt it, "
        'start a fit from its rates (higher_maximum.spec), or keep the best maximum (search.keep = "best").',
    )


def _headline(result: Json) -> str:
    tried = result["starts"]["tried"] - result["starts"]["failed"]
    if not result["fit"]["success"]:
        return "The fit did not converge: these rates are not estimates."
    if result["higher_maximum"]:
        return "A higher maximum exists than this one, which was reached from the guess."
    found = f"and {tried} other starts found no higher maximum" if tried else "from the guess, the only start tried"
    lacking = sum(map(math.isnan, result["standard_errors"]))
    return f"The fit converged{',' if tried else ''} {found}." + (
        f" The data do not estimate {lacking} of the {len(result['standard_errors'])} rates." if lacking else ""
    )


def _on_search(result: Json) -> Iterator[Finding]:
    fit = result["fit"]
    if not fit["success"]:
        advice = "Allow it more evaluations (search.maxfev), or start from the rates that it reached."
        yield Finding(f"The search stopped short of a maximum ({fit['message'].rstrip('.')}).", advice)
    elif fit["gain_left"] > SAME_HEIGHT:
        reason = f"The search stopped on a slope: ln L can still rise by about {fit['gain_left']:.2g}."
        yield Finding(reason, 'Use the default search (search.method = "auto").')
    rivals = [each for each in result["maxima"] if -SAME_HEIGHT <= fit["ln_likelihood"] - each["ln_likelihood"] < 2]
    if len(rivals) > 1:
        reason = f"Other maxima, {len(rivals) - 1} in all, fit almost as well: they are within 2 in ln L."
        yield Finding(reason, "Compare their rates (maxima): standard errors describe only one maximum.")
    if fit["nfailures"]:
        yield Finding(f"The likelihood could not be computed at {fit['nfailures']} of {fit['nevals']:,} points tried.")


def _on_rates(result: Json) -> Iterator[Finding]:
    for row in result["at_limits"]:
        reason = f"{row['rate']} ended on its {row['which']} limit, {row['limit']:g}, so it is not an estimate."
        yield Finding(reason, "Widen a limit that a rate ended on, or fix that rate, or remove its transition.")
    if names := result["undetermined"]:
        yield Finding(
            f"The data do not determine {listed(names)}: very different values fit about as well.",
            "Fix or tie an undetermined rate, or add a record at another concentration. "
            'Profile intervals show any bound that the data do set (search.intervals = "profile").',
        )
    if outside := [row["name"] for row in result["derived"] if row["outside_limits"]]:
        reason = f"Constraints put these rates outside their limits: {listed(outside)}."
        yield Finding(reason, "Limits bind only free rates: derive another rate in place of one that must stay inside.")


def on_stray_intervals(result: Json) -> Iterator[Finding]:
    floor = -math.log(sum(record["intervals"] for record in result["records"])) - STRAY
    if strays := [row for row in result["worst_intervals"] if row["ln_density"] < floor]:
        worst = strays[0]
        when = "" if worst["time"] is None else f" at {worst['time']:.3f} s"
        yield Finding(
            f"Some intervals are far too unlikely at the estimate, and a few such can decide the result. The worst is "
            f"{_duration(worst['duration'])} {worst['kind']}{when} in record {worst['record'] + 1}.",
            "Look in the recording at the intervals that fit worst (worst_intervals), and leave out any artefacts "
            "(exclude, max_open).",
        )


def _duration(seconds: float) -> str:
    factor, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * factor:.4g} {unit}"
