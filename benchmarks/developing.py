"""Fitting and resampling, in patients × predictors."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from measure import compare, header, once, r_seconds, seconds
from plain_two_step import nested_two_step
from scipy.special import expit

import pulmora
from pulmora.recipes import Logistic
from pulmora.recipes.rule_out import eliminate
from pulmora.recipes.scorers import Feature
from pulmora.recipes.training import Training
from pulmora.stats import resampling
from pulmora.stats.compiled import in_parts
from pulmora.stats.logistic import with_intercept
from pulmora.stats.mixed import fit_random_intercept
from pulmora.stats.penalised import tuned_path
from pulmora.stats.weightings import weighted_aucs
from pulmora.studies.trials import Job, Trials

CORES = os.cpu_count()
MATRIX = "x <- as.matrix(d[grep('^x', names(d))])"


def simulated(n, p, rate):
    random = np.random.default_rng(n + p)
    x = random.normal(size=(n, p)) + 0.5 * random.normal(size=(n, 1))
    x[:, 1::2] = x[:, 1::2] > 0.7
    site = random.integers(16, size=n)
    logit = x @ np.r_[0.7, 0.9, -0.4, np.zeros(p - 3)] + 0.15 * random.normal(size=16)[site]
    y = (random.random(n) < expit(logit - logit.mean() + np.log(rate / (1 - rate)) - 0.25)) * 1.0
    return np.asfortranarray(x), y, site, pd.DataFrame(x).add_prefix("x").assign(y=y, site=site)


def each_in_r(items, work):
    return f"parallel::mclapply({items}, function(i) {work}, mc.cores = {CORES})"


def lasso(n, p, rate, aim):
    x, y, _, frame = simulated(n, p, rate)

    def tune(split, random):
        rows = np.flatnonzero(split.weights)
        return tuned_path(
            x[rows],
            y[rows],
            resampling.stratified_folds(y[rows], rows, 5, random),
            split.weights[rows],
        )

    ours = seconds(
        lambda: list(
            resampling.run(
                tune, resampling.bootstrap(np.arange(n), 200, np.random.default_rng(1)), 1
            )
        )
    )
    fit = (
        "{ b <- sample(nrow(x), replace = TRUE); cv.glmnet(x[b, ], d$y[b], family = "
        "'binomial', nfolds = 5)$lambda.min }"
    )
    theirs = r_seconds(
        frame, f"library(glmnet); options(warn = -1); {MATRIX}", each_in_r("1:200", fit)
    )
    compare(f"LASSO, 5-fold, 200 bootstraps, {n} × {p}", ours, "cv.glmnet", theirs, aim)


def elimination():
    x, y, _, frame = simulated(3347, 14, 0.065)
    folds = resampling.stratified_folds(y, np.arange(len(y)), 10, np.random.default_rng(1))
    with ThreadPoolExecutor(CORES) as pool:
        found = []
        ours = seconds(
            lambda: found.append(
                eliminate(x, y, folds, {str(j): [j] for j in range(14)}, 0.5, 100, pool.map)
            ),
            3,
        )
    # R fits the same candidate sets, with the same 100 penalties and folds.
    dropped, sets = [int(name) for name, _ in found[0][2][1:]], [list(range(14))]
    for step in range(len(dropped) + 1):
        kept = [j for j in range(14) if j not in dropped[:step]]
        sets += [[j for j in kept if j != out] for out in kept if len(kept) > 2]
    listed = ", ".join(f"c({', '.join(str(j + 1) for j in each)})" for each in sets)
    fit = (
        "cv.glmnet(x[, i], d$y, family = 'binomial', alpha = 0.5, foldid = d$fold, keep = "
        "TRUE)$lambda.min"
    )
    theirs = r_seconds(
        frame.assign(fold=folds + 1),
        f"library(glmnet); {MATRIX}",
        each_in_r(f"list({listed})", fit),
    )
    compare("Elastic-net elimination, 10-fold, 3,347 × 14", ours, "cv.glmnet", theirs, 12)


def weightings():
    x, y, _, frame = simulated(373, 3, 0.078)
    drawn = np.random.default_rng(1).dirichlet(np.ones(3), 5000)
    ours = seconds(lambda: in_parts(lambda part: weighted_aucs(x, y == 1, part), drawn))
    area = "as.numeric(auc(d$y, as.numeric(x %*% runif(3)), levels = 0:1, direction = '<'))"
    compare(
        "AUC of 5,000 weightings, 373 × 3",
        ours,
        "pROC",
        r_seconds(frame, f"library(pROC); {MATRIX}", each_in_r("1:5000", area)),
        50,
    )


def large_regressions():
    x, y, site, frame = simulated(40_830, 9, 0.07)
    terms = " + ".join(f"x{j}" for j in range(9))
    ours = seconds(lambda: fit_random_intercept(with_intercept(x), y, site))
    for name, option in (("glmer", "nAGQ = 1"), ("glmer with nAGQ = 0, the same fit", "nAGQ = 0")):
        fit = (
            f"glmer(y ~ {terms} + (1 | site), d, binomial, {option}, control = "
            "glmerControl('bobyqa', calc.derivs = FALSE))"
        )
        compare(
            "Random intercept, 40,830 × 9",
            ours,
            name,
            r_seconds(frame, "library(lme4)", fit),
            30 * (name == "glmer"),
        )
    data = Training([Feature(f"x{j}") for j in range(9)], x, y, np.ones(len(y)), np.arange(len(y)))

    def bootstraps():
        return list(
            resampling.run(Trials(data, np.arange(2000)), [Job("optimism", Logistic())] * 200, 1)
        )

    setup = f"library(rms); m <- lrm(y ~ {terms}, d, x = TRUE, y = TRUE)"
    theirs = r_seconds(frame, setup, each_in_r(f"1:{CORES}", f"validate(m, B = {200 // CORES})"))
    compare(
        "200 bootstraps of a logistic model, 40,830 × 9 (AUC, Brier, slope)",
        seconds(bootstraps, 3),
        "rms::validate",
        theirs,
        15,
    )


def two_step():
    cohort = pulmora.simulate("two-step-ehr", seed=14)
    ours = once(lambda: pulmora.develop(cohort, "pe", recipe="two-step"))
    compare(
        "`two-step`, 925 × 42, 12 runs of the recipe",
        ours,
        "a plain script",
        once(lambda: nested_two_step(cohort.to_pandas())),
    )


if __name__ == "__main__":
    header()
    lasso(322, 7, 0.056, aim=8)
    lasso(935, 29, 0.224, aim=4)
    elimination()
    weightings()
    large_regressions()
    two_step()
