"""Confirmed PE: how sick the patient is, whether home treatment is open, and bleeding risk."""

from collections.abc import Iterator, Mapping

from pulmora.bedside.answer import Answer, Goal, goal_of
from pulmora.bedside.signs import FAILING, SEEN_UNSTABLE, WORRYING, present, said_beside
from pulmora.bedside.wording import UNDER_18, band_text, listed, spoken
from pulmora.engine.evaluation import Evaluation
from pulmora.engine.explanation import item_text
from pulmora.engine.results import Result
from pulmora.engine.rule import Purpose
from pulmora.engine.settling import settle
from pulmora.rules import CATALOGUE, USUAL
from pulmora.rules.aha_acc import AHA_ACC_2026
from pulmora.rules.esc import ESC_2019
from pulmora.rules.hestia import HESTIA
from pulmora.rules.pe_score import PE_SCORE
from pulmora.rules.pesi import SPESI
from pulmora.variables.derived import ct_rv_dilated, hypoperfusion, troponin_elevated
from pulmora.variables.findings import echo_rv_dilated, hypotensive

WORRYING_FROM = {
    "esc_2019": "intermediate_low", "aha_acc_2026": "C1", "pe_score": "intermediate",
    "spesi": "high", "pesi": "III", "perform": "high", "con_perform": "high", "bova": "II",
    "fast_modified": "high", "cpes": "high", "shock_index": "raised", "news2": "low_medium",
}  # fmt: skip
LETTERS = {
    "A": "without symptoms", "B": "symptoms, with a low score", "C": "a raised score",
    "D": "near cardiopulmonary failure", "E": "cardiopulmonary failure",
}  # fmt: skip
ADVICE = {
    "high": " The guideline advises emergency reperfusion.",
    "intermediate_high": " The guideline advises monitoring in hospital.",
}


def severity(evaluation: Evaluation, results: Mapping[str, Result]) -> Answer:
    esc, aha = results[ESC_2019.id], results[AHA_ACC_2026.id]
    is_unstable = bool(evaluation.of(SEEN_UNSTABLE).low)
    if esc.status == "not_applicable":
        headline = "Unstable or hypotensive. " * is_unstable + UNDER_18
        cautions = said_beside(evaluation)
        return Answer("Confirmed PE", esc.status, headline, {}, cautions, is_unstable=is_unstable)
    answer = Answer("Confirmed PE", esc.band or esc.status, _headline(evaluation, esc))
    answer.is_unstable = is_unstable or esc.band == "high"
    letters = {band[0] for band in aha.candidates}
    meaning = f": {LETTERS[letters.pop()]}" if len(letters) == 1 else ""
    answer.steps = {
        "AHA/ACC 2026": band_text(AHA_ACC_2026, aha, evaluation) + meaning,
        "Home treatment": _home_treatment(evaluation, results),
    }
    answer.cautions = list(_cautions(evaluation, results))
    scores = [rule for rule in USUAL if rule not in (ESC_2019, AHA_ACC_2026, HESTIA, PE_SCORE)]
    answer.beside = {
        "Prognosis" + ", where a low band does not reassure" * answer.is_unstable: [
            PE_SCORE,
            *(r for r in scores if r.predicts.purpose is Purpose.PROGNOSIS),
        ],
        "Bleeding": [rule for rule in scores if rule.predicts.purpose is Purpose.BLEEDING],
    }
    answer.goals = [goal_of(ESC_2019), *[goal_of(PE_SCORE)] * (not answer.is_unstable)]
    if not answer.is_unstable and ("low" in esc.candidates or esc.band == "intermediate_low"):
        answer.goals.append(Goal("home treatment", HESTIA.answer, {1: "home criteria met"}))
    return answer


def _headline(evaluation: Evaluation, esc: Result) -> str:
    """The worst news comes first."""
    classes = listed(map(spoken, esc.candidates), "or")
    if esc.band != "high" and evaluation.of(SEEN_UNSTABLE).low:
        state = "Hypotensive" if evaluation.of(hypotensive).low else "Judged unstable"
        return f"{state}: treat as high risk until shown otherwise (ESC 2019: {classes})."
    signs = present(evaluation, FAILING if esc.band else FAILING | WORRYING)
    if signs and esc.band not in ADVICE:
        return f"There is {listed(signs)}, which outweighs the class (ESC 2019: {classes})."
    if esc.band:
        return f"{classes.capitalize()} risk (ESC 2019).{ADVICE.get(esc.band, '')}"
    if esc.candidates[1:] == ["high"]:
        return (
            f"{spoken(esc.candidates[0]).capitalize()} risk (ESC 2019) if stable; otherwise high."
        )
    return f"Not settled yet: {classes} risk (ESC 2019)."


def _home_treatment(evaluation: Evaluation, results: Mapping[str, Result]) -> str:
    hestia, esc = results[HESTIA.id], results[ESC_2019.id]
    if hestia.band == "positive":
        reasons = [item_text(item) for item in HESTIA.items if evaluation.of(item.term).low]
        return f"Hestia criteria not met: {listed(reasons or ['as recorded'])}"
    if evaluation.of(hypotensive).low:
        return "no: hypotensive"
    if esc.candidates[0] in ADVICE:
        return f"no: {spoken(esc.candidates[0])} risk"
    if signs := present(evaluation, FAILING):
        return f"no: there is {listed(signs)}"
    if hestia.band is None:
        return f"not settled: {len(hestia.missing)} of the Hestia findings unknown"
    against = _worries(results) + ["the ESC class is not settled"] * (esc.band is None)
    if against:
        return f"in doubt: {listed(against)}, though the Hestia criteria are met"
    return "Hestia criteria met"


def _worries(results: Mapping[str, Result]) -> list[str]:
    """Each rule whose mildest possible band already calls for care."""
    worries = []
    for id, threshold in WORRYING_FROM.items():
        rule, candidates = CATALOGUE[id], results[id].candidates
        if candidates and rule.band_names.index(candidates[0]) >= rule.band_names.index(threshold):
            at_least = "at least " * (len(candidates) > 1)
            worries.append(f"{rule.short_title} is {at_least}{spoken(candidates[0])}")
    return worries


def _cautions(evaluation: Evaluation, results: Mapping[str, Result]) -> Iterator[str]:
    esc, aha = results[ESC_2019.id], results[AHA_ACC_2026.id]
    if esc.band != "high" and evaluation.of(hypotensive).low:
        yield (
            "Hypotensive or on vasopressors: this is high risk if it lasts over 15 minutes, or "
            "comes with hypoperfusion."
        )
    elif esc.band != "high" and evaluation.of(hypoperfusion).low:
        yield "There is organ hypoperfusion, which may be shock despite a normal pressure."
    elif esc.band not in ADVICE and (signs := present(evaluation, FAILING | WORRYING)):
        yield f"The ESC class gives little or no weight to {listed(signs, 'or')}."
    reassuring = [rule.short_title for rule in (ESC_2019, SPESI) if results[rule.id].band == "low"]
    if reassuring and (worries := _worries(results)):
        yield f"The rules disagree: low risk by {listed(reassuring)}, but {listed(worries)}."
    if esc.band == "low":
        yield from esc.notes
    untested = [
        name
        for name, tests in (
            ("troponin", [troponin_elevated]),
            ("the RV", [echo_rv_dilated, ct_rv_dilated]),
        )
        if all(evaluation.assumed.get(test) for test in tests)
    ]
    if untested:
        yield f"No test of {listed(untested, 'or')} was entered; it was assumed normal."
    if not aha.band and not aha.missing:
        open_points = settle(evaluation, AHA_ACC_2026.answer).unsettled
        yield f"The AHA/ACC summaries leave open {listed(open_points)}."
