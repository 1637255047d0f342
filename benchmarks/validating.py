"""At the larger sizes a bootstrap's peers run fewer resamples, and their time is scaled up."""

import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.stats
from dcurves import dca
from joblib import Parallel, delayed
from measure import (
    PULMORA,
    aimed,
    command_seconds,
    compare,
    duration,
    header,
    r_seconds,
    report,
    seconds,
)
from sklearn.metrics import roc_auc_score

import pulmora
from pulmora import stats

CORES = os.cpu_count()
RESAMPLES = 2000
ROC = "roc(d$y, d${}, levels = 0:1, direction = '<', quiet = TRUE)"


def simulated(n):
    random = np.random.default_rng(n)
    x = random.normal(size=n)
    risk = 1 / (1 + np.exp(2 - 1.2 * x))
    return pd.DataFrame(
        {"y": (random.random(n) < risk) * 1, "a": risk, "b": x + random.normal(size=n)}
    )


def with_scipy(y, a, resamples):
    def area(cases, controls, axis):
        return (
            scipy.stats.mannwhitneyu(cases, controls, axis=axis).statistic
            / cases.shape[-1]
            / controls.shape[-1]
        )

    scipy.stats.bootstrap(
        (a[y == 1], a[y == 0]),
        area,
        n_resamples=resamples,
        method="percentile",
        batch=max(1, 10**6 // len(y)),
    )


def with_scikit_learn(y, a, resamples):
    random, groups = np.random.default_rng(), [np.flatnonzero(y == k) for k in (0, 1)]
    for _ in range(resamples):
        rows = np.concatenate([random.choice(group, len(group)) for group in groups])
        roc_auc_score(y[rows], a[rows])


def bootstrap(data):
    y, a, n = data["y"].to_numpy(), data["a"].to_numpy(), len(data)
    # A peer's time is linear in its resamples, so on large data it runs fewer and is scaled up.
    run = min(RESAMPLES, max(20, 16_000_000 // n))
    with Parallel(CORES) as pool:
        peers = {
            name: seconds(
                lambda peer=peer: pool(delayed(peer)(y, a, run // CORES) for _ in range(CORES)), 1
            )
            for name, peer in (("SciPy", with_scipy), ("scikit-learn", with_scikit_learn))
        }
    each = f"ci.auc(r, method = 'bootstrap', boot.n = {run // CORES}, progress = 'none')"
    peers["pROC"] = r_seconds(
        data,
        f"library(pROC); r <- {ROC.format('a')}",
        f"parallel::mclapply(1:{CORES}, function(i) {each}, mc.cores = {CORES})",
        1,
    )
    name = min(peers, key=peers.get)
    ours = seconds(lambda: stats.auc(y, a, method="bootstrap"), 3)
    work = f"Bootstrap AUC, 2,000 resamples, {n:,} rows"
    compare(work, ours, f"{name}, the fastest of three", peers[name] * RESAMPLES / run, 30)


def delong_and_decision_curves(data):
    y, a, b = (data[column].to_numpy() for column in "yab")
    theirs = r_seconds(data, "library(pROC)", f"roc.test({ROC.format('a')}, {ROC.format('b')})", 3)
    ours = seconds(lambda: stats.compare_auc(y, a, b))
    compare(f"Paired DeLong, {len(y):,} rows", ours, "pROC", theirs, 5)
    theirs = seconds(
        lambda: dca(data=data, outcome="y", modelnames=["a"], thresholds=np.arange(1, 100) / 100), 1
    )
    ours = seconds(lambda: stats.decision_curve(y, a))
    compare(f"Decision curve, {len(y):,} rows", ours, "dcurves", theirs, 30)


def whole_report(folder):
    pulmora.simulate_file(cohort := folder / "cohort.csv", "pe-score", 1000, seed=13)
    rules = "pe_score,pe_score_logistic,spesi,pesi,esc_2019,bova,fast_modified,shock_index"
    options = ["--outcome", "deteriorated", "--rules", rules, "-o", folder / "out"]
    took = command_seconds(PULMORA, "validate", cohort, *options, repeats=3)
    report(
        "A whole report, 1,000 patients and 8 rules", duration(took), "", aimed("5 s", took <= 5)
    )


if __name__ == "__main__":
    header()
    for size in (1_000, 40_000, 1_000_000):
        bootstrap(simulated(size))
        delong_and_decision_curves(simulated(size))
    with tempfile.TemporaryDirectory() as scratch:
        whole_report(Path(scratch))
