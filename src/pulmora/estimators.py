"""Each recipe as a scikit-learn classifier. Its options are the estimator's parameters."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pulmora.errors import InputError
from pulmora.recipes.auc_weights import AucWeights
from pulmora.recipes.compare import Compare
from pulmora.recipes.lasso import Lasso
from pulmora.recipes.learners import require_ml
from pulmora.recipes.logistic import Logistic
from pulmora.recipes.points import Points
from pulmora.recipes.rule_out import RuleOut
from pulmora.recipes.scorers import Feature
from pulmora.recipes.training import Recipe, Training, no_details
from pulmora.recipes.two_step import TwoStep
from pulmora.stats.estimate import Floats
from pulmora.stats.resampling import FitError


@dataclass(eq=False, repr=False)
class RecipeClassifier(ClassifierMixin, BaseEstimator, Recipe):  # type: ignore[misc]
    """The greater of the two labels is the event, as everywhere in scikit-learn.

    Training data may hold NaN. A patient to predict may not lack a selected predictor, since a
    value is never filled in for one.
    """

    random_state: int = 1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class, tags.input_tags.allow_nan = False, True
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None, site: Any = None) -> Self:  # noqa: N803
        """`groups` names each row's patient, so that their rows share the inner folds."""
        if self.needs_ml:
            require_ml()
        values, labels = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        self.classes_, outcome = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(
                f"Only binary classification is supported, not {len(self.classes_)} classes."
            )
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(values.shape[1])])
        binary = (np.isin(values, (0, 1)) | np.isnan(values)).all(axis=0)
        features = [
            Feature(name, None, bool(each)) for name, each in zip(names, binary, strict=True)
        ]
        patient, sites = (
            None if x is None else np.unique(x, return_inverse=True)[1] for x in (groups, site)
        )
        rows = np.arange(len(outcome)) if patient is None else patient
        data = Training(features, values, outcome.astype(float), np.ones(len(outcome)), rows, sites)
        try:
            fitted = self.develop(data, np.random.default_rng(self.random_state))
        except FitError as error:
            raise InputError(f"No model can be fitted: {error}. Give more patients.") from None
        self.fitted_ = replace(
            fitted, fill=None, details=no_details, entrants=dict
        )  # which hold the patients
        self.selected_ = [names[j] for j in fitted.scorer.columns]
        return self

    def predict_proba(self, X: Any) -> Floats:  # noqa: N803
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        _, risk = self.fitted_.predict(values)
        if lacking := int(np.isnan(risk).sum()):
            raise InputError(
                f"{lacking:,} patients lack a selected predictor. Leave them out, or impute in a "
                "pipeline."
            )
        return np.column_stack([1 - risk, risk])

    def predict(self, X: Any) -> Any:  # noqa: N803
        """The likelier class. The recipe's own cut-offs are in `fitted_.cutoffs`."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]


@dataclass(eq=False, repr=False)
class LogisticClassifier(RecipeClassifier, Logistic):
    pass


@dataclass(eq=False, repr=False)
class PointsClassifier(RecipeClassifier, Points):
    pass


@dataclass(eq=False, repr=False)
class RuleOutClassifier(RecipeClassifier, RuleOut):
    pass


@dataclass(eq=False, repr=False)
class AucWeightsClassifier(RecipeClassifier, AucWeights):
    pass


@dataclass(eq=False, repr=False)
class LassoClassifier(RecipeClassifier, Lasso):
    pass


@dataclass(eq=False, repr=False)
class TwoStepClassifier(RecipeClassifier, TwoStep):
    pass


@dataclass(eq=False, repr=False)
class CompareClassifier(RecipeClassifier, Compare):
    pass
