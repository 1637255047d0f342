"""Simulated cohorts against their papers' baseline tables."""

import polars as pl
import pytest

import pulmora
from pulmora.studies.simulated_papers import PAPERS

c = pl.col
PRINTED = {
    "pe-score": [
        (c("deteriorated").mean(), 0.224), (c("age").mean(), 60.3), (c("age").std(), 16.5),
        (c("heart_rate").mean(), 98.8), (c("spo2").mean(), 95.4), (c("syncope").mean(), 0.098),
        ((c("creatinine") > 2).mean(), 0.087), ((c("gde_score") > 0).mean(), 0.339),
        (c("gde_score").is_null().mean(), 0.022), ((c("systolic_bp") < 100).mean(), 0.088),
    ],
    "con-perform": [
        (c("died").mean(), 43 / 559), (c("age").mean(), 75), (c("heart_rate").mean(), 85),
    ],
    "lasso-mortality": [
        (c("died").mean(), 0.056), (c("systolic_bp").std(), 16.9), (c("syncope").mean(), 0.165),
        (c("syncope").filter(c("died") == 1).mean(), 0.444), ((c("lactate") > 2).mean(), 0.13),
        (c("rv_dysfunction").filter(c("died") == 1).mean(), 0.611),
        (c("nt_probnp").is_null().mean(), 0.148),
    ],
    "elastic-net-d-dimer": [
        (c("pe").mean(), 0.065), (c("age").mean(), 54.6), ((c("sex") == "female").mean(), 0.571),
    ],
    "two-step-ehr": [(c("pe").mean(), 0.49)],
}  # fmt: skip


@pytest.mark.parametrize("paper", PRINTED)
def test_a_cohort_resembles_its_paper(paper):
    cohort = pulmora.simulate(paper, 40_000)
    for statistic, printed in PRINTED[paper]:
        assert cohort.select(statistic).item() == pytest.approx(printed, rel=0.12), statistic


@pytest.mark.parametrize(
    ("paper", "rule", "printed"),
    [("pe-score", "pe_score", 0.78), ("con-perform", "con_perform", 0.817)],
)
def test_a_rule_discriminates_about_as_in_its_paper(paper, rule, printed):
    scored = pulmora.score(pulmora.simulate(paper, 40_000), rule).drop_nulls(f"{rule}_value")
    event = scored[PAPERS[paper].outcome] == 1
    ranks, events = scored[f"{rule}_value"].rank(), event.sum()
    auc = (ranks.filter(event).mean() - (events + 1) / 2) / (len(event) - events)
    assert auc == pytest.approx(printed, abs=0.025)


@pytest.mark.filterwarnings("error::pulmora.DataWarning")
@pytest.mark.parametrize("paper", PAPERS)
def test_a_cohort_is_seeded_marked_and_scores_as_it_stands(paper):
    cohort = pulmora.simulate(paper, seed=3)
    assert cohort.equals(pulmora.simulate(paper, seed=3))
    assert not cohort.equals(pulmora.simulate(paper, seed=4))
    assert (cohort["simulated"] == "yes").all()
    assert pulmora.score(cohort).height == cohort["id"].n_unique() == PAPERS[paper].patients
