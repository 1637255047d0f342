"""The shock index."""

from operator import truediv

from pulmora.engine.rule import Band, Item, Remark, Score, Source
from pulmora.rules.outcomes import CONFIRMED_PE, EARLY_DEATH
from pulmora.variables.findings import heart_rate, systolic_bp
from pulmora.variables.terms import formula

SHOCK_INDEX = Score(
    id="shock_index",
    title="Shock index",
    short_title="Shock index",
    population=CONFIRMED_PE,
    predicts=EARLY_DEATH,
    source=Source("In general clinical use", unconfirmed="the cut-off of 1.0"),
    items=[Item(formula("heart rate ÷ systolic pressure", truediv, heart_rate, systolic_bp))],
    bands=[Band("normal", below=1.0), Band("raised")],
    remarks=[Remark("A normal shock index is never a reason to call a patient low risk.")],
)
