"""The findings that a form asks for, in a clinician's order, and which of them still matter."""

from collections.abc import Iterable

from pulmora.bedside.pathway import PERC_RULES_OUT, PROVISOS, SEEN_ON_CT, STOPS
from pulmora.bedside.signs import FAILING, WORRYING
from pulmora.engine.evaluation import Evaluation
from pulmora.engine.rule import Purpose, Rule
from pulmora.engine.unknowns import open_terms
from pulmora.intake.site import Site
from pulmora.rules import USUAL
from pulmora.variables import DICTIONARY
from pulmora.variables.findings import hypotensive, low_clinical_suspicion, pe_most_likely
from pulmora.variables.kinds import Judged, Place, Variable, YesNo
from pulmora.variables.terms import AnyOf, Term

# Whatever is not named here is grouped by where it comes from.
GROUPS = {
    "Patient": "age sex pregnant weight",
    "Vital signs": "heart_rate systolic_bp respiratory_rate spo2 temperature "
    "mean_arterial_pressure",
    "Stability": "hemodynamic_instability clinically_unstable cardiac_arrest refractory_shock "
    "persistent_hypotension transient_hypotension vasopressors hypoperfusion oliguria on_oxygen "
    "high_flow_oxygen ventilation hypercapnic_scale",
    "Symptoms and signs": "dvt_signs unilateral_leg_pain unilateral_leg_swelling "
    "deep_vein_tenderness hemoptysis syncope chest_pain dyspnea altered_mental_status dysrhythmia "
    "systemic_infection",
    "History": "prior_vte recent_surgery immobilization recent_leg_fracture recent_trauma estrogen "
    "active_cancer cancer_history heart_failure chronic_lung_disease on_anticoagulant "
    "recent_major_bleeding prior_bleeding high_bleeding_risk severe_liver_impairment "
    "prior_heparin_thrombocytopenia",
}
BY_PLACE = {
    Place.BEDSIDE: "Judgement", Place.LABORATORY: "Laboratory", Place.IMAGING: "Imaging",
    Place.SITE: "Your laboratory's limits",
}  # fmt: skip
YES_NO = [variable for variable in DICTIONARY.values() if isinstance(variable, YesNo)]
OWN = "For local models"
PATHWAY = (
    *(term for term, _, _ in STOPS if term is not SEEN_ON_CT),
    *PROVISOS,
    *FAILING,
    *WORRYING,
    PERC_RULES_OUT,
)


def rules_of(setting: str, site: Site) -> list[Rule]:
    suspected = setting == "suspected"
    usual = [rule for rule in USUAL if (rule.predicts.purpose is Purpose.DIAGNOSIS) == suspected]
    return site.rules(None, usual)


def asked(setting: str, site: Site) -> set[Variable]:
    terms = [variable for rule in rules_of(setting, site) for variable in rule.variables]
    found = _with_causes(AnyOf((*terms, *(PATHWAY if setting == "suspected" else ()))).walk())
    limits = {variable for variable in found if variable.place is Place.SITE}
    # A limit is asked for once, whole, and only if the profile leaves it out.
    limits -= {part for limit in limits for part in limit.walk() if part is not limit}
    return {
        variable
        for variable in found & {*DICTIONARY.values(), *site.own_variables.values()}
        if (variable in limits if variable.place is Place.SITE else variable.is_asked)
        and not (variable in limits and site.limits.keys() & set(variable.walk()))
    }


def is_deniable(variable: Variable) -> bool:
    """Whether one tap may deny it among others: never a test, nor the clinician's suspicion."""
    is_finding = isinstance(variable, YesNo) and variable.is_finding
    is_opinion = variable is pe_most_likely or variable is low_clinical_suspicion
    return is_finding and variable.place is Place.BEDSIDE and not is_opinion


def grouped(variables: set[Variable], site: Site) -> dict[str, list[Variable]]:
    groups = {title: [DICTIONARY[n] for n in names.split()] for title, names in GROUPS.items()}
    rest = [v for v in DICTIONARY.values() if not any(v in {*group} for group in groups.values())]
    groups |= {title: [v for v in rest if v.place is place] for place, title in BY_PLACE.items()}
    groups[OWN] = list(site.own_variables.values())
    kept = {title: [v for v in group if v in variables] for title, group in groups.items()}
    return {title: group for title, group in kept.items() if group}


def mattering(evaluation: Evaluation, setting: str, site: Site) -> set[Variable]:
    """The unknowns that could still change the answer, or any rule's band or rate."""
    terms: list[Term] = list(
        PATHWAY if setting == "suspected" else (*FAILING, *WORRYING, hypotensive)
    )
    for rule in rules_of(setting, site):
        if not evaluation.of(rule.excluded).low:
            terms += [rule.answer, rule.excluded, *(applies for _, applies in rule.rates)]
            more = (rule.respiratory_modifier, rule.total if rule.link else None)
            terms += [term for term in more if term is not None]
    # A marker overrules a denial, as a high lactate does "no hypoperfusion".
    terms += [v.parts[0] for v in evaluation.readings if isinstance(v, Judged)]
    # Taken literally, so that an unknown which a definition lets pass still counts.
    literal = evaluation.literal
    found = _with_causes(t for term in terms for t in open_terms(literal, term, inside_facts=True))
    # Denying the whole denies its part: no earlier bleeding, so no recent one.
    return found | {fact for fact in YES_NO if found & _with_causes([fact])}


def suggested(evaluation: Evaluation) -> set[Variable]:
    """The findings that others hint at, so that only an answer of their own may deny them."""
    hinted = {
        fact
        for fact in YES_NO
        if fact.never_assumed_if is not None and evaluation.of(fact.never_assumed_if).low
    }
    return {fact for fact in YES_NO if hinted & _with_causes([fact])}


def _with_causes(terms: Iterable[Term]) -> set[Variable]:
    found = {term for term in terms if isinstance(term, Variable)}
    causes = [cause for each in found if isinstance(each, YesNo) for cause in each.implied_by]
    return found | _with_causes(causes) if causes else found
