"""Signs of a sick patient that a reassuring score can pass over."""

from pulmora.bedside.wording import listed
from pulmora.engine.evaluation import Evaluation
from pulmora.rules.shock_index import SHOCK_INDEX
from pulmora.variables.derived import clinically_unstable, hemodynamic_instability, hypoperfusion
from pulmora.variables.findings import (
    high_flow_oxygen,
    needs_reperfusion,
    respiratory_rate,
    spo2,
    systolic_bp,
    transient_hypotension,
    vasopressors,
    ventilation,
)
from pulmora.variables.terms import Term, if_known

UNSTABLE = hemodynamic_instability | (systolic_bp < 90)
SEEN_UNSTABLE = UNSTABLE | if_known(clinically_unstable | vasopressors, note="")

# With these, a patient is unlike the stable ones in whom the rules were tested.
FAILING: dict[Term, str] = {
    transient_hypotension: "transient hypotension",
    hypoperfusion: "organ hypoperfusion",
    ventilation: "a need for ventilation",
    high_flow_oxygen: "a need for high-flow oxygen",
    needs_reperfusion: "a need for reperfusion",
}
WORRYING: dict[Term, str] = {
    spo2 < 90: "a saturation under 90%",
    respiratory_rate >= 30: "30 or more breaths a minute",
    SHOCK_INDEX.total >= 1: "a pulse at or above the systolic pressure",
}


def present(evaluation: Evaluation, signs: dict[Term, str]) -> list[str]:
    return [words for term, words in signs.items() if evaluation.of(term).low]


def said_beside(evaluation: Evaluation) -> list[str]:
    """The caution for an answer that no score gave."""
    signs = present(evaluation, FAILING | WORRYING)
    return [f"There is {listed(signs)}."] if signs else []
