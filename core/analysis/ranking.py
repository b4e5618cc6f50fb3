"""The table of a comparison: each mechanism's scores, their differences, and what to beware of."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
from scipy.special import chdtrc, softmax

from core.analysis.candidate import Candidate
from core.analysis.documents import numbers
from core.inference.importance import total
from core.types import Json

# A maximum this far below the estimate in ln L can still hold much of the evidence, if it is wide.
NEARBY = 20.0
LARGEST_ERROR = 0.2


def rank(candidates: Sequence[Candidate], summaries: Sequence[list[Json]]) -> Json:
    """`summaries` holds those of each candidate's own parts."""
    records = candidates[0].records
    n = sum(record.n_intervals for record in records)
    rows = [_row(candidate, own, n) for candidate, own in zip(candidates, summaries, strict=True)]
    for key in ("aic", "bic"):
        for row in rows:
            row[f"delta_{key}"] = row[key] - min(each[key] for each in rows)
    _relate_evidences([row["evidence"] for row in rows if row["evidence"]])
    _relate_predictions([row["cross_validation"] for row in rows if row["cross_validation"]])
    ratios = [_ratio(*pair) for pair in permutations(rows, 2) if pair[0]["n_free"] < pair[1]["n_free"]]
    return {
        "notes": [*(f"{row['name']}: {note}" for row in rows for note in row["notes"]), *_joint_notes(rows, ratios)],
        "intervals": n,
        "groups": sum(record.n_groups for record in records),
        "best": {key: min(rows, key=lambda row: row[key])["name"] for key in ("aic", "bic")}
        | {key: _best(rows, key) for key in ("evidence", "cross_validation")},
        "mechanisms": rows,
        "likelihood_ratios": ratios,
    }


def _row(candidate: Candidate, summaries: list[Json], n: int) -> Json:
    k, ln_l = candidate.posterior.k, candidate.ln_likelihood
    evidence, log_uniform, *batches = summaries or [{}, {}]
    row = {
        "name": candidate.name,
        "n_free": k,
        "ln_likelihood": ln_l,
        "highest_ln_likelihood": max([ln_l, *candidate.other_maxima]),
        "aic": 2 * k - 2 * ln_l,
        "bic": k * np.log(n) - 2 * ln_l,
        "evidence": _evidence(candidate, evidence, log_uniform) if "ln_evidence" in evidence else None,
        "cross_validation": _cross_validation(batches, candidate.converged) if batches else None,
    }
    failure = [f"No evidence, because {evidence['failure']}."] if "failure" in evidence else []
    return row | {"notes": [*_notes(row, candidate), *failure]}


def _evidence(candidate: Candidate, own: Json, other: Json) -> Json:
    def judged(score: Json) -> Json:
        return score | {"reliable": bool(candidate.converged and numbers(score["error"]) < LARGEST_ERROR)}

    if "change" in other:
        error = np.linalg.norm(numbers([own["error"], other["error"]]))
        other = other | {"ln_evidence": own["ln_evidence"] + other["change"], "error": error}
    return judged(own) | {
        "one_of_several_modes": candidate.copies > 1 or _has_rivals(candidate),
        "equivalent_modes": candidate.copies,
        "log_uniform": judged(other | {"change": other["ln_evidence"] - own["ln_evidence"]}) if other else None,
    }


def _has_rivals(candidate: Candidate) -> bool:
    return any(other > candidate.ln_likelihood - NEARBY for other in candidate.other_maxima)


def _cross_validation(batches: list[Json], converged: bool) -> Json:
    left_out, left_in, k = (
        np.concatenate([numbers(batch[key]) for batch in batches]) for key in ("left_out", "left_in", "pareto_k")
    )
    elpd, error = total(left_out)
    bad = int(np.count_nonzero(~(k <= batches[0]["trusted_k"])))
    return {
        "elpd": elpd,
        "error": error,
        "p_eff": left_in.sum() - elpd,
        "max_pareto_k": k.max(),
        "bad_groups": bad,
        "reliable": converged and not bad and len(k) > 1,
        "pointwise": left_out,
    }


def _relate_evidences(evidences: list[Json]) -> None:
    values = numbers([each["ln_evidence"] for each in evidences])
    for i, each in enumerate(evidences):
        each |= {"delta": values[i] - values.max(), "probability": softmax(values)[i]}


def _relate_predictions(scores: list[Json]) -> None:
    """Differences are paired, group by group, which makes their errors far smaller than the scores' own."""
    pointwise = [each.pop("pointwise") for each in scores]
    for each, terms in zip(scores, pointwise, strict=True):
        each["delta"], each["delta_error"] = total(terms - max(pointwise, key=np.sum))


def _best(rows: list[Json], key: str) -> str | None:
    if not all(row[key] and row[key]["reliable"] for row in rows):
        return None
    return str(max(rows, key=lambda row: row[key]["delta"])["name"])


def _ratio(smaller: Json, larger: Json) -> Json:
    ln_ratio, df = larger["ln_likelihood"] - smaller["ln_likelihood"], larger["n_free"] - smaller["n_free"]
    test = {"ln_ratio": ln_ratio, "statistic": 2 * ln_ratio, "df": df, "p_if_nested": chdtrc(df, max(2 * ln_ratio, 0))}
    return {"smaller": smaller["name"], "larger": larger["name"]} | test


def _notes(row: Json, candidate: Candidate) -> Iterator[str]:
    evidence, left_out = row["evidence"], row["cross_validation"]
    if (gain := row["highest_ln_likelihood"] - row["ln_likelihood"]) > 0:
        yield f"Every score is for a local maximum. Another is higher by {gain:.4g} in ln L."
    if not candidate.converged:
        yield "It did not converge, so none of its scores can be trusted."
    if candidate.chains is None:
        yield "Evidence and cross-validation need a posterior, of 100 draws or more."
    if evidence and _has_rivals(candidate):
        yield "The evidence covers only the mode that was sampled, of several. The whole evidence may be higher."
    if evidence and (copies := evidence["equivalent_modes"]) > 1:
        most = f"{np.log(copies):.2f}"
        yield f"Swapping equivalent states gives {copies} modes. Those not sampled would raise ln evidence by {most}."
    if evidence and candidate.converged and not evidence["reliable"]:
        yield "The evidence is too uncertain to use. Sample for longer, and use more draws."
    if evidence and candidate.converged and evidence["log_uniform"] and not evidence["log_uniform"]["reliable"]:
        yield 'The evidence under the log-uniform prior did not settle. Sample with prior = "loguniform".'
    if left_out and left_out["bad_groups"]:
        yield f"Cross-validation failed its Pareto k test on groups that weigh too much ({left_out['bad_groups']})."


def _joint_notes(rows: list[Json], ratios: list[Json]) -> Iterator[str]:
    for each in ratios:
        if each["ln_ratio"] < -0.01:
            finding = f"{each['larger']} fits worse than {each['smaller']}, which has fewer free rates"
            yield f"{finding}. Either they are not nested, or its fit missed a higher maximum."
    if best := _best(rows, "cross_validation"):
        for row in rows:
            if row["name"] != best and -row["cross_validation"]["delta"] <= 2 * row["cross_validation"]["delta_error"]:
                yield f"Cross-validation cannot tell {row['name']} from {best}: they are within two standard errors."
    if best := _best(rows, "evidence"):
        for row in rows:
            if row["name"] != best and row["evidence"]["delta"] > -1:
                yield f"The evidence hardly separates {row['name']} from {best}: the odds are under 3 to 1."
    others = [row["evidence"] and row["evidence"]["log_uniform"] for row in rows]
    if (best := _best(rows, "evidence")) and all(other and other["reliable"] for other in others):
        rival = rows[int(np.argmax([other["ln_evidence"] for other in others]))]["name"]
        if rival != best:
            yield f"The prior decides: the evidence favours {best}, but {rival} under the log-uniform prior."
