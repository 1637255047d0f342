"""Whether a recipe's validated performance is what new patients would show.

The tests run a quick version. In full: python tests/honesty.py
"""

import sys
import warnings

import numpy as np
import polars as pl
from scipy.special import expit

import pulmora
from pulmora import stats
from pulmora.recipes import RECIPES


def simulated(random, n, *, signal):
    """Eight correlated predictors, of which four matter. About a quarter have the event."""
    x = random.normal(size=(n, 8)) + 0.5 * random.normal(size=(n, 1))
    x[:, [2, 5]] = x[:, [2, 5]] > 0.5
    logit = -1.6 + x[:, :4] @ [0.7, -0.5, 0.8, 0.3] if signal else np.full(n, -1.1)
    outcome = (random.random(n) < expit(logit)).astype(int)
    return pl.DataFrame(x.round(2), [f"x{j}" for j in range(8)]).with_columns(y=outcome)


def trial(recipe, seed, *, signal, n=1000, **options):
    """The validated AUC and sensitivity, and those of the saved model in 20,000 new patients."""
    random = np.random.default_rng([seed, signal])
    if RECIPES[recipe].is_quick:
        options |= {"bootstraps": 0}  # they serve only the optimism correction
    study = pulmora.develop(
        simulated(random, n, signal=signal), "y", recipe=recipe, seed=seed, **options
    )
    with warnings.catch_warnings(action="ignore", category=pulmora.DataWarning):
        fresh = pulmora.score(simulated(random, 20_000, signal=signal), "model", model=study.model)
    found = {
        "validated": study["validated"]["auc"].value,
        "fresh": stats.auc(fresh["y"], fresh["model_value"]).value or 0.5,
    }
    if recipe == "rule-out":
        found["reported sensitivity"] = study["validated"]["cutoffs"]["not_low"][
            "sensitivity"
        ].value
        found["fresh sensitivity"] = (fresh.filter(y=1)["model_band"] == "not_low").mean()
    return found


def mean_of(recipe, data_sets, **options):
    return (
        pl.DataFrame([trial(recipe, seed, **options) for seed in range(data_sets)])
        .mean()
        .row(0, named=True)
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or RECIPES:
        # Fewer trials and folds, which change how good a model is, but not how it is judged.
        budget = {"two-step": {"trials": 3, "folds": 5}, "compare": {"folds": 5}}.get(name, {})
        noise, signal = (mean_of(name, 20, signal=each, **budget) for each in (False, True))
        gap = signal.pop("validated") - signal.pop("fresh")
        more = "".join(f"; {key} {value:.3f}" for key, value in signal.items())
        print(f"| `{name}` | {noise['validated']:.3f} | {gap:+.3f}{more} |", flush=True)
