"""The fitting core and the resampler."""

import json

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

import pulmora
from pulmora.stats import resampling
from pulmora.stats.logistic import fit_logistic, with_intercept
from pulmora.stats.mixed import fit_random_intercept
from pulmora.stats.penalised import penalised_path, tuned_path
from pulmora.stats.refitting import optimism
from pulmora.stats.weightings import weighted_aucs, weighted_sensitivities

GUSTO = ["age", "sysbp", "pulse", "sho", "hig", "dia", "ttr"]


@pytest.fixture(scope="module")
def gusto(shared):
    reference = json.loads((shared / "reference/values.json").read_text())["gusto"]
    return pl.read_csv(shared / "data/gusto/gusto.csv"), reference


def named(coefficients):
    return {
        "intercept" if name == "(Intercept)" else name: value
        for name, value in coefficients.items()
    }


def test_logistic_agrees_with_glm(gusto):
    cohort, reference = gusto
    study = pulmora.develop(cohort, "day30", recipe="logistic", predictors=GUSTO, bootstraps=0)
    assert study["coefficients"] == approx(named(reference["logistic"]["coefficients"]), abs=1e-6)
    errors = {name: row["coefficient"].se for name, row in study["details"]["equation"].items()}
    assert errors == approx(named(reference["logistic"]["se"]), abs=1e-4)


def test_the_random_intercept_agrees_with_lme4(gusto):
    cohort, reference = gusto
    expected = reference["random_intercept_regl"]
    study = pulmora.develop(
        cohort,
        "day30",
        recipe="logistic",
        predictors=GUSTO,
        site="regl",
        bootstraps=0,
        validation="site",
    )
    assert study["coefficients"] == approx(named(expected["coefficients"]), abs=1e-3)
    assert study["details"]["random_intercept"]["variance"] == approx(
        expected["variance"], abs=1e-3
    )
    errors = {name: row["coefficient"].se for name, row in study["details"]["equation"].items()}
    assert errors == approx(named(expected["se"]), abs=1e-3)


def test_the_penalised_path_agrees_with_glmnet(gusto):
    cohort, reference = gusto
    for fit in reference["penalised"]:
        path = penalised_path(
            cohort[GUSTO].to_numpy(),
            cohort["day30"].to_numpy(),
            mixing=fit["alpha"],
            penalties=[fit["lambda"]],
            tolerance=1e-12,
        )
        assert list(path.coefficients[0]) == approx(list(fit["coefficients"].values()), abs=1e-4)


def test_the_corrected_auc_agrees_with_rms(gusto):
    cohort, reference = gusto
    expected = reference["region_1_without_sho_bootstrap"]
    study = pulmora.develop(
        cohort.filter(regl=1),
        "day30",
        recipe="logistic",
        predictors=[v for v in GUSTO if v != "sho"],
    )
    assert study["apparent"]["auc"].value == approx(expected["apparent_auc"], abs=1e-6)
    assert study["optimism_corrected"]["auc"].value == approx(expected["auc"], abs=0.005)
    assert study["optimism_corrected"]["calibration_slope"].value == approx(
        expected["slope"], abs=0.02
    )


@pytest.fixture
def data():
    random = np.random.default_rng(1)
    x = (random.normal(size=(400, 6)) + random.normal(size=(400, 1))) * [1, 10, 0.1, 1, 1, 1]
    return x, (random.random(400) < expit(x[:, 0] - 0.1 * x[:, 1] - 1)) * 1.0, random


@pytest.mark.parametrize("mixing", [1, 0.5])
def test_every_point_of_the_path_meets_the_conditions_for_a_minimum(data, mixing):
    x, y, _ = data
    path = penalised_path(x, y, mixing=mixing)
    assert not path.coefficients[0, 1:].any()
    for penalty, beta in zip(*path, strict=True):
        gradient = (x / x.std(axis=0)).T @ (y - expit(with_intercept(x) @ beta)) / len(y)
        standard = beta[1:] * x.std(axis=0)
        pull = gradient - penalty * (1 - mixing) * standard
        assert np.all(np.abs(pull) <= penalty * mixing + 2e-4)
        assert pull[standard != 0] == approx(
            penalty * mixing * np.sign(standard[standard != 0]), abs=2e-4
        )


def test_weights_are_copies(data):
    x, y, random = data
    copies, folds, site = random.integers(1, 4, 400), np.arange(400) % 5, np.arange(400) % 4
    y = np.where(site == 0, 1 - (1 - y) * (random.random(400) < 0.5), y)
    rows = np.repeat(np.arange(400), copies)
    assert tuned_path(x, y, folds, copies).loss == approx(
        tuned_path(x[rows], y[rows], folds[rows]).loss, abs=1e-6
    )
    weighted, copied = (
        fit_random_intercept(with_intercept(x), y, site, copies * 1.0),
        fit_random_intercept(with_intercept(x[rows]), y[rows], site[rows]),
    )
    assert weighted.variance == approx(copied.variance, abs=1e-5)
    assert weighted.variance > 0.1


def test_identical_sites_have_no_variance(data):
    x, y, _ = data
    design, outcome = with_intercept(np.tile(x, (3, 1))), np.tile(y, 3)
    fit = fit_random_intercept(design, outcome, np.repeat(np.arange(3), 400))
    assert (fit.variance, fit.test.p) == (0, 1)
    assert fit.fixed.coefficients == approx(fit_logistic(design, outcome).coefficients)


@pytest.mark.parametrize("events", [30, 190, 370])
def test_the_auc_of_weightings(data, events):
    x, _, random = data
    x, outcome, weightings = np.round(x), np.arange(400) < events, random.integers(0, 3, (5, 6)) / 4
    assert weighted_aucs(x, outcome, weightings) == approx(
        [roc_auc_score(outcome, x @ w) for w in weightings]
    )


def test_the_sensitivity_of_a_weighting():
    scores, outcome = np.array([[1.0], [2], [3], [4], [3], [5]]), np.arange(6) > 3
    assert list(weighted_sensitivities(scores, outcome, np.ones((1, 1)), 0.75)) == [0.5]


def test_a_patient_s_rows_stay_on_one_side():
    random, patient = np.random.default_rng(1), np.arange(300) % 100
    outcome, day = random.random(300) < 0.2, random.random(300)
    splits = [
        *resampling.cross_validation(outcome, patient, 5, 2, random), *resampling.bootstrap(patient, 3, random),
        resampling.hold_out(outcome, patient, 0.2, random), resampling.by_date(day, patient, 1 / 3),
        *resampling.by_site(np.arange(300) // 40, patient),
    ]  # fmt: skip
    for split in splits:
        assert split.held_out.any()
        assert not set(patient[split.held_out]) & set(patient[~split.held_out])


def test_folds_share_the_events_evenly():
    outcome = np.arange(322) < 18
    folds = resampling.stratified_folds(outcome, np.arange(322), 5, np.random.default_rng(1))
    assert sorted(np.bincount(folds[outcome])) == [3, 3, 4, 4, 4]


def test_the_auc_within_folds_ignores_their_differing_intercepts():
    outcome = np.array([1, 0, 0, 1, 1, 0], bool)
    folds = [
        (np.arange(3), np.array([0.9, 0.8, 0.9])),
        (np.arange(3, 6), np.array([0.2, 0.05, 0.1])),
    ]
    assert resampling.held_out_auc(outcome, folds, "").value == (1.5 + 1) / 4


def test_optimism_with_ties_and_gaps():
    random = np.random.default_rng(4)
    logit, copies = random.normal(size=300).round(), random.poisson(1, 300).astype(float)
    risk = 1 / (1 + np.exp(-logit))
    outcome = (random.random(300) < risk) * 1.0
    expected = [
        measure(outcome[5:], risk[5:], sample_weight=copies[5:]) - measure(outcome[5:], risk[5:])
        for measure in (roc_auc_score, brier_score_loss)
    ]
    logit[:5] = np.nan
    assert optimism(outcome, logit, risk, copies)[:2] == approx(expected)


def test_the_auc_of_weightings_with_an_outlier():
    random = np.random.default_rng(5)
    x, outcome = random.normal(size=(2000, 2)), np.arange(2000) < 300
    x[0] = 1e6
    assert weighted_aucs(x, outcome, np.eye(2)) == approx(
        [roc_auc_score(outcome, each) for each in x.T]
    )
