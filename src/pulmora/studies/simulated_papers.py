"""The five papers' patients, as far as their tables describe them.

Figures marked "assumed" are not in the paper, and are only plausible. So are all correlations.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl

# Hidden causes: strain on the heart, age and illness, a clot's presence, and signs in a leg.
FACTORS = ("strain", "frailty", "clot", "leg")


@dataclass(frozen=True)
class Trait:
    shape: Callable[[Any], Any]  # from a standard normal variate to the column's values
    missing: float
    loadings: dict[str, float]


@dataclass(frozen=True)
class Baseline:
    patients: int
    outcome: str
    traits: dict[str, Trait]
    consistent: Sequence[pl.Expr] = ()
    # For the whole study: the patients of each cohort, and what was known only afterwards.
    cohorts: dict[str, int] = field(default_factory=dict)
    afterwards: dict[str, Trait] = field(default_factory=dict)
    followed_up: Sequence[pl.Expr] = ()

    def whole_study(self) -> "Baseline":
        patients = sum(self.cohorts.values()) or self.patients
        traits, consistent = self.traits | self.afterwards, [*self.consistent, *self.followed_up]
        return replace(self, patients=patients, traits=traits, consistent=consistent)


def _rounded(values: Any, digits: int) -> Any:
    return np.round(values, digits) if digits else np.round(values).astype(np.int64)


def normal(
    mean: float,
    sd: float,
    within: tuple[float, float],
    digits: int = 0,
    missing: float = 0,
    **on: float,
) -> Trait:
    return Trait(lambda z: _rounded(np.clip(mean + sd * z, *within), digits), missing, on)


def skewed(
    median: float,
    spread: float,
    within: tuple[float, float],
    digits: int = 0,
    missing: float = 0,
    **on: float,
) -> Trait:
    return Trait(
        lambda z: _rounded(np.clip(median * np.exp(spread * z), *within), digits), missing, on
    )


def saturation(mean: float, sd: float, missing: float = 0, **on: float) -> Trait:
    """Skewed away from its ceiling of 100%."""
    gap = 101 - mean
    spread = np.sqrt(np.log(1 + (sd / gap) ** 2))
    median = gap * np.exp(-(spread**2) / 2)
    return Trait(
        lambda z: _rounded(np.clip(101 - median * np.exp(-spread * z), 40, 100), 0), missing, on
    )


def levels(shares: dict[Any, float], missing: float = 0, **on: float) -> Trait:
    """In the order of the hidden variate, lowest first."""
    bounds = np.cumsum(list(shares.values()))[:-1] / sum(shares.values())
    cuts, values = [NormalDist().inv_cdf(bound) for bound in bounds], pl.Series(list(shares))
    return Trait(lambda z: values.gather(np.searchsorted(cuts, z)), missing, on)


def share(yes: float, missing: float = 0, **on: float) -> Trait:
    return levels({0: 1 - yes, 1: yes}, missing, **on)


def women(part: float, **on: float) -> Trait:
    return levels({"female": part, "male": 1 - part}, **on)


ONLY_WOMEN_TAKE_ESTROGEN = pl.col("estrogen") * (pl.col("sex") == "female")
SHOCK_IS_INSTABILITY = pl.col("hemodynamic_instability") | (
    pl.col("altered_mental_status") * (pl.col("systolic_bp") < 90)
)
ADMITTED, DIED = pl.col("admission_date").cast(pl.Date), pl.col("died") == 1
DAYS = pl.col("discharge_date")
LEFT = ADMITTED + pl.duration(days=pl.when(DIED).then((DAYS - 4).clip(1, 30)).otherwise(DAYS))

PE_SCORE = Baseline(935, "deteriorated", {
    "site": levels({"A": 312, "B": 189, "C": 134, "D": 78, "E": 105, "F": 117}, strain=0.15),
    "age": normal(60.3, 16.5, (18, 104), frailty=0.55),
    "sex": women(0.487),
    "systolic_bp": normal(132, 24.8, (55, 223), strain=-0.35, clot=-0.2),
    "heart_rate": normal(98.8, 21.5, (35, 184), missing=0.001, strain=0.45, clot=0.2),
    "respiratory_rate": skewed(19.5, 0.225, (10, 48), missing=0.004, strain=0.4),
    "spo2": saturation(95.4, 4.88, missing=0.003, strain=-0.4, frailty=-0.2),
    "temperature": normal(36.7, 0.54, (31.7, 39.4), 1, missing=0.021),
    "syncope": share(0.098, strain=0.4),
    "dysrhythmia": share(0.07, frailty=0.25, clot=0.5),  # assumed
    "systemic_infection": share(0.06, frailty=0.25, clot=0.5),  # assumed
    "altered_mental_status": share(0.05, strain=0.3, frailty=0.4),  # assumed
    "medical_social_reason": share(0.566, missing=0.005, strain=0.15, frailty=0.45, clot=0.25),
    "prior_vte": share(0.246),
    "cancer_history": share(0.246, frailty=0.35),
    "heart_failure": share(0.059, frailty=0.5),
    "chronic_lung_disease": share(0.145, frailty=0.4),
    "hemodynamic_instability": share(0.03, strain=0.65, clot=0.4),  # assumed
    "creatinine": skewed(1.0, 0.527, (0.3, 12), 1, frailty=0.35, clot=0.35),  # 8.7% over 2.0
    "troponin_elevated": share(0.291, missing=0.013, strain=0.65),
    "natriuretic_peptide_elevated": share(0.391, missing=0.045, strain=0.6, frailty=0.35),
    "gde_score": levels({0: 604, 1: 72, 2: 122, 3: 116}, missing=0.022, strain=0.85),
    "ct_rv_dilated": share(0.337, missing=0.018, strain=0.75),
    "deteriorated": share(0.224, strain=0.58, frailty=0.18, clot=0.6),
}, [SHOCK_IS_INSTABILITY], {"development": 935, "validation": 801},
    {"died": share(0.03, strain=0.5, frailty=0.4, clot=0.55)},
    [pl.col("died") * pl.col("deteriorated")],
)  # fmt: skip

CON_PERFORM = Baseline(559, "died", {
    "age": normal(75, 14, (18, 105), frailty=0.8),
    "sex": women(0.479),
    "heart_rate": normal(85, 19, (40, 180), strain=0.7),
    "pao2": skewed(76, 0.28, (30, 200), strain=-0.4, frailty=-0.15),  # assumed
    "spo2": saturation(94, 4.5, strain=-0.4, frailty=-0.15),  # assumed
    "systolic_bp": normal(130, 19, (70, 210), strain=-0.2),
    "respiratory_rate": skewed(20, 0.27, (10, 60), strain=0.35),
    "temperature": normal(36.9, 0.65, (35, 40), 1),  # assumed
    "dyspnea": share(0.082, strain=0.3),
    "chest_pain": share(0.107),
    "hemoptysis": share(0.029),
    "syncope": share(0.081, strain=0.3),
    "altered_mental_status": share(0.156, strain=0.2, frailty=0.35),
    "cancer_history": share(0.027, frailty=0.2),
    "heart_failure": share(0.111, frailty=0.35),
    "chronic_lung_disease": share(0.068, frailty=0.3),
    "immobilization": share(0.537, frailty=0.3),
    "recent_surgery": share(0.335),
    "died": share(0.077, strain=0.5, frailty=0.6),
}, [], {"training": 373, "validation": 186, "prospective": 128},
    # Four in five stayed over 10 days, and one in four over 20. The dates are assumed.
    {"admission_date": normal(16000, 700, (14610, 17500)),
     "discharge_date": skewed(15, 0.45, (1, 90), frailty=0.3)},
    [ADMITTED, LEFT.alias("discharge_date"), pl.when(DIED).then(LEFT).alias("death_date")],
)  # fmt: skip

LASSO_MORTALITY = Baseline(322, "died", {
    "age": normal(64.6, 13.1, (18, 100), frailty=0.7),
    "sex": women(0.516),
    "systolic_bp": normal(118.4, 16.9, (60, 190), strain=-0.55),
    "heart_rate": normal(94, 18, (40, 180), strain=0.35),  # assumed
    "spo2": saturation(93, 5, strain=-0.3),  # assumed
    "syncope": share(0.165, strain=0.55),
    "rv_dysfunction": share(0.27, missing=0.012, strain=0.6),
    "cancer_history": share(0.15, frailty=0.3),  # assumed
    "chronic_cardiopulmonary_disease": share(0.15, frailty=0.4),  # assumed
    "troponin (ng/L)": skewed(25, 1.1, (2, 5000), missing=0.043, strain=0.7),  # assumed
    "nt_probnp": skewed(250, 1.33, (10, 35000), missing=0.148, strain=0.45, frailty=0.3),
    "d_dimer (ng/mL FEU)": skewed(3500, 0.8, (500, 40000), missing=0.186, strain=0.25),  # assumed
    "lactate": skewed(1.3, 0.4, (0.4, 15), 1, missing=0.124, strain=0.45),  # 13% over 2
    "died": share(0.056, strain=0.65, frailty=0.3),
})  # fmt: skip

# The text gives age, sex, the rate of PE and the greatest missingness. The rest is assumed.
ELASTIC_NET = Baseline(3347, "pe", {
    "age": normal(54.6, 19.6, (18, 100), frailty=0.8, clot=0.15),
    "sex": women(0.571, clot=0.1),
    "heart_rate": normal(86, 20, (40, 180), missing=0.03, strain=0.5, clot=0.18),
    "spo2": saturation(96.5, 3.2, missing=0.06, strain=-0.4, frailty=-0.3, clot=-0.3),
    "dvt_signs": share(0.07, missing=0.04, leg=0.8, clot=0.35),
    "unilateral_leg_pain": share(0.09, missing=0.05, leg=0.8, clot=0.22),
    "unilateral_leg_swelling": share(0.07, missing=0.05, leg=0.8, clot=0.28),
    "deep_vein_tenderness": share(0.06, missing=0.05, leg=0.8, clot=0.25),
    "hemoptysis": share(0.035, missing=0.03, clot=0.15),
    "pe_most_likely": share(0.27, missing=0.14, clot=0.4),
    "immobilization": share(0.09, missing=0.03, frailty=0.3, clot=0.3),
    "recent_surgery": share(0.05, missing=0.03, clot=0.3),
    "recent_leg_fracture": share(0.01, missing=0.03, leg=0.3, clot=0.2),
    "recent_trauma": share(0.02, missing=0.03, clot=0.1),
    "prior_vte": share(0.1, missing=0.03, clot=0.3),
    "active_cancer": share(0.05, missing=0.03, frailty=0.35, clot=0.15),
    "estrogen": share(0.16, missing=0.08, frailty=-0.45),
    "d_dimer (ng/mL FEU)": skewed(560, 1.0, (50, 40000), frailty=0.35, clot=0.78),
    "pe": share(0.065, clot=0.93),
}, [ONLY_WOMEN_TAKE_ESTROGEN])  # fmt: skip

# The text gives the balanced rate of PE and names some of its 42 features. The rest is assumed.
TWO_STEP = Baseline(925, "pe", {
    "age": normal(57, 18, (18, 100), frailty=0.7),
    "sex": women(0.42),
    "heart_rate": normal(94, 18, (40, 180), missing=0.04, strain=0.5, clot=0.3),
    "systolic_bp": normal(121, 19, (70, 210), missing=0.04, strain=-0.35),
    "respiratory_rate": skewed(20, 0.22, (10, 50), missing=0.1, strain=0.5, clot=0.2),
    "temperature": normal(37.1, 0.6, (35, 41), 1, missing=0.06, strain=0.2),
    "spo2": saturation(91, 6, missing=0.05, strain=-0.5, clot=-0.3),
    "dyspnea": share(0.6, strain=0.4, clot=0.2),
    "chest_pain": share(0.22, clot=0.4),
    "hemoptysis": share(0.04, clot=0.2),
    "unilateral_leg_swelling": share(0.16, leg=0.6, clot=0.45),
    "recent_surgery": share(0.28, clot=0.4),
    "recent_trauma": share(0.15, frailty=-0.3, clot=0.4),
    "immobilization": share(0.3, frailty=0.3, clot=0.3),
    "prior_vte": share(0.07, clot=0.25),
    "active_cancer": share(0.16, frailty=0.3, clot=0.45),
    "heart_failure": share(0.1, frailty=0.5),
    "chronic_lung_disease": share(0.1, frailty=0.35),
    "intubated": share(0.17, strain=0.5, clot=0.55),
    "intensive_care": share(0.35, strain=0.5, clot=0.55),
    "covid": share(0.38, strain=0.3, clot=0.35),
    "smoker": share(0.22),
    "diabetes": share(0.24, frailty=0.4),
    "hypertension": share(0.35, frailty=0.55),
    "kidney_disease": share(0.09, frailty=0.4),
    "neurological_disease": share(0.1, frailty=0.35),
    "prophylaxis": share(0.55, frailty=0.2, clot=-0.1),
    "aspirin": share(0.22, frailty=0.45),
    "statin": share(0.2, frailty=0.45),
    "ward": levels({"outpatient": 15, "medical": 45, "surgical": 40}, clot=0.25),
    "d_dimer (ng/mL FEU)": skewed(1900, 0.95, (100, 40000), missing=0.3, frailty=0.2, clot=0.7),
    "troponin (ng/L)": skewed(15, 1.1, (2, 5000), missing=0.45, strain=0.5, clot=0.2),
    "nt_probnp": skewed(400, 1.3, (10, 35000), missing=0.7, strain=0.45, frailty=0.4),
    "creatinine": skewed(1.05, 0.35, (0.3, 12), 1, missing=0.02, frailty=0.4),
    "hemoglobin": normal(12, 2.2, (5, 19), 1, missing=0.02, frailty=-0.35),
    "sodium": normal(138, 4, (115, 160), missing=0.03),
    "potassium": normal(4.2, 0.5, (2.4, 7), 1, missing=0.03),
    "urea_nitrogen": skewed(19, 0.55, (3, 150), missing=0.03, frailty=0.5),
    "platelets": skewed(225, 0.42, (10, 900), missing=0.02),
    "white_cells": skewed(9, 0.42, (0.5, 60), 1, missing=0.02, strain=0.3),
    "albumin": normal(3.3, 0.6, (1.2, 5.2), 1, missing=0.4, frailty=-0.4),
    "c_reactive_protein": skewed(45, 1.0, (1, 450), missing=0.2, strain=0.3, clot=0.15),
    "pe": share(0.49, clot=0.97),
})  # fmt: skip

PAPERS = {
    "pe-score": PE_SCORE,
    "con-perform": CON_PERFORM,
    "lasso-mortality": LASSO_MORTALITY,
    "elastic-net-d-dimer": ELASTIC_NET,
    "two-step-ehr": TWO_STEP,
}
