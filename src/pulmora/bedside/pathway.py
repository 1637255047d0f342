"""Suspected PE: whether to image, by the site's strategy, with the others beside it."""

from collections.abc import Mapping, Sequence

from pulmora.bedside.answer import Answer, Goal
from pulmora.bedside.signs import FAILING, SEEN_UNSTABLE, UNSTABLE, WORRYING, present, said_beside
from pulmora.bedside.wording import UNDER_18, band_text, listed, score_text
from pulmora.engine.evaluation import Evaluation
from pulmora.engine.explanation import describe, span, value_text
from pulmora.engine.results import Result
from pulmora.engine.rule import Classification
from pulmora.rules import STRATEGIES, VARIABLES
from pulmora.rules.geneva import GENEVA
from pulmora.rules.perc import PERC
from pulmora.rules.strategy import RULED_OUT
from pulmora.rules.wells import WELLS
from pulmora.rules.years import YEARS_PREGNANCY, clot_in_leg
from pulmora.variables.derived import rv_dysfunction
from pulmora.variables.findings import (
    d_dimer,
    dvt_signs,
    exact_age,
    incidental_pe,
    leg_ultrasound_dvt,
    low_clinical_suspicion,
    on_anticoagulant,
    pe_most_likely,
    pregnant,
    saddle_embolus,
    subsegmental_only,
    swollen_and_tender,
)
from pulmora.variables.terms import Comparison, InBands, Term, if_known
from pulmora.variables.values import Range

CHILD = exact_age < 18
BELIES_LOW_SUSPICION = if_known(pe_most_likely | dvt_signs, note="")
PERC_RULES_OUT = low_clinical_suspicion & (PERC.total <= 0) & ~BELIES_LOW_SUSPICION
SEEN_ON_CT = if_known(saddle_embolus | subsegmental_only | incidental_pe, note="")
DENIED_SIGNS = swollen_and_tender & ~dvt_signs
# With any of these, a strategy's "ruled out" is not the answer.
BARS_RULING_OUT = FAILING | {
    rv_dysfunction: "RV dysfunction on imaging",
    DENIED_SIGNS: "a swollen, tender leg, though signs of DVT were denied",
}

# Each must be false for the usual strategies to apply. The words are those for its being false.
PROVISOS: dict[Term, str] = {
    CHILD: "an adult",
    UNSTABLE: "stable with a systolic pressure of 90 or more",
    pregnant: "not pregnant",
    on_anticoagulant: "not on an anticoagulant",
}

# What ends the pathway before any score, in order.
STOPS: list[tuple[Term, str, str]] = [
    (SEEN_UNSTABLE, "urgent", "Unstable or hypotensive: no score or D-dimer can rule PE out. "
     "Image urgently, or use bedside echo if the patient cannot be moved."),
    (leg_ultrasound_dvt, "treat", "Ultrasound shows a DVT: treat as venous thromboembolism, "
     "whatever the D-dimer."),
    (SEEN_ON_CT, "treat", "Imaging has shown a PE, so it is confirmed, whatever the D-dimer."),
    (CHILD, "not_applicable", UNDER_18),
    (on_anticoagulant & (WELLS.total > 4), "image", "Image: PE is likely by Wells, and on an "
     "anticoagulant no D-dimer can rule it out."),
    (on_anticoagulant, "not_applicable", "On an anticoagulant: PERC and D-dimer cannot rule PE "
     "out. Decide on imaging clinically."),
]  # fmt: skip


def pathway(
    evaluation: Evaluation, results: Mapping[str, Result], chosen: str, alarms: Sequence[str] = ()
) -> Answer:
    """`alarms` are what a record holds that bars ruling out, though it settles no finding."""
    answer = Answer("Suspected PE", "undetermined", "Not settled yet: PE is not ruled out.")
    answer.steps = {
        "Unstable": _yes_no(evaluation, SEEN_UNSTABLE),
        "Pregnant": _yes_no(evaluation, pregnant),
    }
    answer.beside = {"Probability": [WELLS, GENEVA]}
    for term, decision, headline in STOPS:
        if evaluation.of(term).low:
            answer.decision, answer.headline = decision, headline
            answer.is_unstable = decision == "urgent"
            answer.cautions = [] if answer.is_unstable else said_beside(evaluation)
            return answer
    is_pregnant = evaluation.of(pregnant).low
    strategy = YEARS_PREGNANCY if is_pregnant else STRATEGIES[chosen]
    if not is_pregnant:
        answer.steps["PERC"] = _perc_step(evaluation, results, results[strategy.id])
        answer.beside = {"Strategies": list(STRATEGIES.values())} | answer.beside
    answer.steps["Probability"] = _probability_step(strategy, evaluation, results)
    answer.steps["D-dimer"] = _d_dimer_step(strategy, evaluation)
    _decide(answer, strategy, evaluation, results[strategy.id])
    barring = [*present(evaluation, BARS_RULING_OUT), *alarms]
    if barring and answer.decision == "ruled_out":
        answer.decision, answer.is_in_doubt = "undetermined", True
        answer.headline = (
            f"Not ruled out: the score and tests are negative, but there is {listed(barring)}. "
            "Decide on imaging clinically."
        )
    elif answer.decision == "ruled_out" and present(evaluation, WORRYING):
        answer.headline += " The patient is sick all the same."
    if (signs := present(evaluation, FAILING | WORRYING)) and answer.decision != "image":
        answer.cautions.append(
            f"There is {listed(signs)}. The strategies were tested in stable patients, and ruling "
            "PE out explains none of it."
        )
    if evaluation.of(DENIED_SIGNS).low:
        answer.cautions.append(
            "A swollen leg with tender deep veins is what Wells and YEARS mean by clinical signs "
            "of DVT, yet those were denied. Correct whichever is wrong."
        )
    if not is_pregnant:
        answer.cautions += _disagreements(answer.decision, evaluation, results)
    return answer


def _decide(
    answer: Answer, strategy: Classification, evaluation: Evaluation, result: Result
) -> None:
    by_perc = strategy is not YEARS_PREGNANCY
    unchecked = [
        term for term in PROVISOS if evaluation.of(term).high and not evaluation.of(term).low
    ]
    if result.band == "image":  # a negative PERC does not cancel a test that is already raised
        answer.decision = "image"
        answer.headline = f"Image: PE is not ruled out ({strategy.title})."
    elif result.band == "ruled_out" or (by_perc and evaluation.of(PERC_RULES_OUT).low):
        by = strategy.title if result.band else "low suspicion and a negative PERC"
        if any(evaluation.pending(term) for term in unchecked):
            answer.cautions.append("What was entered leaves it unclear whether the rules apply.")
        else:
            provided = [PROVISOS[term] for term in unchecked]
            answer.decision = "ruled_out"
            answer.headline = f"PE is ruled out without imaging ({by})" + (
                f", provided that the patient is {listed(provided)}." if provided else "."
            )
    elif by_perc:
        rules_out = PERC_RULES_OUT | InBands(strategy.band, (RULED_OUT,))
        answer.goals.append(Goal("whether to image", rules_out, {0: "image", 1: "ruled out"}))
    elif evaluation.of(dvt_signs).low and evaluation.of(clot_in_leg).high:
        answer.headline = "Leg ultrasound comes first: the patient is pregnant, with signs of DVT."
        answer.goals.append(Goal("whether to treat", clot_in_leg, {1: "treat"}))
    else:
        answer.goals.append(
            Goal("whether to image", strategy.band, {1: "ruled out", 2: "image", 4: "treat"})
        )
    answer.goals += [Goal("whether the pathway applies", term, {}, True) for term in unchecked]


def _yes_no(evaluation: Evaluation, term: Term) -> str:
    low, high = evaluation.of(term)
    return "yes" if low else "unknown" if high else "no"


def _perc_step(evaluation: Evaluation, results: Mapping[str, Result], strategy: Result) -> str:
    suspicion, band = evaluation.of(low_clinical_suspicion), results[PERC.id].band
    if not suspicion.high:
        return "not used, as suspicion is not low"
    if evaluation.of(BELIES_LOW_SUSPICION).low:
        return "not used: signs of DVT, or PE as the likeliest diagnosis, belie a low suspicion"
    if band == "negative" and suspicion.low:
        return " ".join(["negative, with low suspicion.", *results[PERC.id].notes[1:]])
    if band == "negative":
        return "negative, but that rules out only if clinical suspicion is low"
    if band or strategy.band == "image":
        return band or "not needed: it cannot cancel the result below"
    unknown = [VARIABLES[name].label for name in results[PERC.id].missing]
    return f"open: with low suspicion it rules out if no point comes from {listed(unknown, 'or')}"


def _probability_step(
    strategy: Classification, evaluation: Evaluation, results: Mapping[str, Result]
) -> str:
    assert strategy.score is not None
    score, result = strategy.score, results[strategy.score.id]
    if not score.bands:
        return f"{score.short_title}: {score_text(results[strategy.id])}"
    return f"{score.short_title} {score_text(result)}, {band_text(score, result, evaluation)}"


def _d_dimer_step(strategy: Classification, evaluation: Evaluation) -> str:
    tests = [t for t in strategy.terms if isinstance(t, Comparison) and t.left is d_dimer]

    def could_rule_out(test: Comparison) -> bool:
        only_this: dict[Term, Range] = {each: Range(each is test, each is test) for each in tests}
        return bool(evaluation.supposing(only_this).of(strategy.band).high & 1)

    cutoffs = [test.right for test in tests if could_rule_out(test)]
    against = ", or ".join(f"{span(*evaluation.of(each))} ({describe(each)})" for each in cutoffs)
    reach = f"it can rule out below {against}" if against else "no level rules PE out"
    return f"{value_text(d_dimer, evaluation.of(d_dimer))}; {reach}"


def _disagreements(
    decision: str, evaluation: Evaluation, results: Mapping[str, Result]
) -> list[str]:
    def saying(band: str) -> list[str]:
        return [rule.title for rule in STRATEGIES.values() if results[rule.id].band == band]

    rule_out = saying("ruled_out") + ["PERC"] * bool(evaluation.of(PERC_RULES_OUT).low)
    image = saying("image")
    if not (rule_out and image):
        return []
    if decision == "image":
        return [f"The strategies disagree: {listed(rule_out)} would rule PE out."]
    return [f"The strategies disagree: {listed(image)} would image."]
