"""Every model, by name. Adding a classifier is one entry in ``MODELS``."""

import pkgutil
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from oncobench.errors import UserError
from oncobench.messages import make_unknown_name_error
from oncobench.tasks.registry import get_task


@dataclass(frozen=True)
class Model:
    """An estimator, with what the grid must do for it.

    Parameters
    ----------
    name : str
        The name in lists of models and in tables.
    estimator : estimator or str
        A scikit-learn or scikit-survival estimator, or ``"module:Class"`` to import it on use.
    title : str
        The name in figures; by default ``name``.
    family : str, default="custom"
        The group that selects it in a list of models.
    params : mapping
        The estimator's parameters.
    scaled : bool, default=False
        Whether it gets standardised inputs.
    nonnegative : bool, default=False
        Whether it is not applicable to negative values.
    takes_missing : bool, default=False
        Whether it gets missing values, where no step or resampler needs them imputed.
    rounds : str
        The name of its parameter for boosting rounds, which a profile may cap.
    bins : str
        The name of its parameter for the number of histogram bins. Constant and duplicate columns
        are dropped for such a model, since they offer no new split.
    stock : str
        The library estimator that a fast path replaces.
    task : str
        The task that it predicts; by default, that of the grid.
    recorded : bool, default=False
        Whether its fitted arrays are stored with each fit, for feature importance.
    keeps_rows : bool, default=False
        Whether the fitted estimator holds training rows. This is assumed of a custom model.
    takes_frame : bool, default=False
        Whether it gets a DataFrame with the features' names, instead of an array. This is inferred
        for a ``ColumnTransformer`` that selects by name.

    Examples
    --------
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> Model("lda", LinearDiscriminantAnalysis(), scaled=True).family
    'custom'
    """

    name: str
    estimator: Any
    title: str = ""
    family: str = "custom"
    params: Mapping[str, Any] = field(default_factory=dict)
    scaled: bool = False
    nonnegative: bool = False
    takes_missing: bool = False
    rounds: str = ""
    bins: str = ""
    stock: str = ""
    task: str = ""
    recorded: bool = False
    keeps_rows: bool = False
    takes_frame: bool = False

    def create_estimator(self, *, fast: bool = True) -> Any:
        """Return a new, unfitted estimator."""
        from sklearn.base import clone

        if not isinstance(self.estimator, str):
            return clone(self.estimator).set_params(**self.params)
        path = self.stock if self.stock and not fast else self.estimator
        return pkgutil.resolve_name(path)(**self.params)


def _define_network(name: str, title: str) -> Model:
    path = "oncobench.models.deep:NetworkClassifier"
    return Model(name, path, title, "dl", {"architecture": name}, scaled=True)


def _define_weka_model(title: str) -> Model:
    path = f"oncobench.models.weka:{title}"
    keeps_rows = title in ("IBk", "VotedPerceptron")
    return Model(f"weka_{title.lower()}", path, title, "weka", keeps_rows=keeps_rows)


# Each fit gets one core (n_jobs=1), because the grid runs one fit per core.
# fmt: off
MODELS = {model.name: model for model in [
    Model("majority", "sklearn.dummy:DummyClassifier", "Majority class", "baseline"),
    Model("shuffled", "oncobench.models.baselines:ShuffledLabels", "Shuffled labels", "baseline",
          scaled=True),

    Model("auto", "oncobench.models.auto:Auto", "Auto", "ours", takes_missing=True,
          recorded=True),
    Model("concat", "oncobench.models.auto:Concatenation", "Early concatenation", "ours",
          takes_missing=True),
    Model("vote", "oncobench.models.auto:Vote", "Late vote", "ours", takes_missing=True),
    Model("best_modality", "oncobench.models.auto:BestModality", "Best single modality", "ours",
          takes_missing=True),

    Model("gnb", "sklearn.naive_bayes:GaussianNB", "Gaussian NB", "ml"),
    Model("bnb", "sklearn.naive_bayes:BernoulliNB", "Bernoulli NB", "ml"),
    Model("cnb", "sklearn.naive_bayes:ComplementNB", "Complement NB", "ml", nonnegative=True),
    Model("dt", "sklearn.tree:DecisionTreeClassifier", "Decision tree", "ml"),
    Model("rf", "oncobench.fast.forest:ForestClassifier", "Random forest", "ml",
          stock="sklearn.ensemble:RandomForestClassifier"),
    Model("gb", "oncobench.fast.boosting:GradientBoosting", "Gradient boosting", "ml",
          rounds="n_estimators", stock="sklearn.ensemble:GradientBoostingClassifier"),
    Model("xgb", "xgboost:XGBClassifier", "XGBoost", "ml", {"n_jobs": 1},
          rounds="n_estimators", bins="max_bin"),
    Model("hgb", "oncobench.fast.histogram_boosting:HistogramBoosting", "Histogram boosting", "ml",
          rounds="max_iter", bins="max_bins",
          stock="sklearn.ensemble:HistGradientBoostingClassifier"),
    Model("ada", "oncobench.fast.boosting:AdaBoost", "AdaBoost", "ml",
          rounds="n_estimators", stock="sklearn.ensemble:AdaBoostClassifier"),
    Model("lgbm", "lightgbm:LGBMClassifier", "LightGBM", "ml",
          {"n_jobs": 1, "verbose": -1, "max_bin": 255, "force_row_wise": True},
          rounds="n_estimators", bins="max_bin"),
    Model("catboost", "oncobench.models.catboost:CatBoost", "CatBoost", "ml",
          rounds="iterations", bins="border_count"),
    Model("knn", "sklearn.neighbors:KNeighborsClassifier", "KNN", "ml", scaled=True,
          keeps_rows=True),
    Model("svm", "oncobench.models.svm:SupportVectorMachine", "SVM", "ml", scaled=True,
          keeps_rows=True),
    Model("qda", "oncobench.models.qda:ShrunkQDA", "QDA", "ml", scaled=True),
    Model("lr", "sklearn.linear_model:LogisticRegression", "Logistic regression", "ml",
          scaled=True),

    *(_define_network(name, name.upper()) for name in ["nn", "mlp", "cnn"]),
    *(_define_network(f"resnet{n}", f"ResNet-{n}") for n in [18, 34, 50, 101, 152]),
    *(_define_network(f"densenet{n}", f"DenseNet-{n}") for n in [121, 161, 169, 201, 264]),
    *(_define_network(name, name.upper().replace("_", "-"))
      for name in ["rnn", "lstm", "gru", "cnn_rnn", "cnn_lstm", "cnn_gru"]),
    _define_network("deepgene", "DeepGene"),

    *map(_define_weka_model, [
        "BayesNet", "NaiveBayes", "Logistic", "SGD", "SimpleLogistic", "SMO", "VotedPerceptron",
        "IBk", "DecisionTable", "JRip", "OneR", "PART", "DecisionStump", "J48", "LMT",
        "RandomForest", "RandomTree", "REPTree",
    ]),
]}

_COX, _NUMERIC = "oncobench.models.survival", "oncobench.models.auto.numeric"
_SURVIVAL = [
    Model("kaplan_meier", "oncobench.models.baselines:KaplanMeier", "Kaplan–Meier", "baseline"),
    Model("shuffled", "oncobench.models.baselines:ShuffledSurvival", "Shuffled labels", "baseline",
          scaled=True),
    Model("auto", f"{_NUMERIC}:AutoCox", "Auto", "ours", takes_missing=True, recorded=True),
    Model("cox", f"{_COX}.cox:RidgeCox", "Ridge Cox", "ml", scaled=True),
    Model("coxnet", f"{_COX}.cox:ElasticNetCox", "Elastic-net Cox", "ml", scaled=True),
    Model("xgb", f"{_COX}.learners:BoostedCox", "XGBoost Cox", "ml", rounds="n_estimators"),
    Model("nn", f"{_COX}.learners:CoxNetwork", "Cox network", "dl", scaled=True),
    Model("clinical", f"{_COX}.cox:RidgeCox", "Clinical Cox", "clinical", {"penalty": 1.0},
          scaled=True),
]
_CONTINUOUS = [
    Model("mean", "sklearn.dummy:DummyRegressor", "The mean", "baseline"),
    Model("shuffled", "oncobench.models.baselines:ShuffledValues", "Shuffled labels", "baseline",
          scaled=True),
    Model("auto", f"{_NUMERIC}:AutoRegressor", "Auto", "ours", takes_missing=True, recorded=True),
    Model("lr", "sklearn.linear_model:RidgeCV", "Ridge regression", "ml",
          {"alphas": tuple(10.0**power for power in range(-1, 7))}, scaled=True),
    Model("enet", "sklearn.linear_model:ElasticNetCV", "Elastic net", "ml",
          {"alphas": 20, "eps": 0.01, "tol": 0.001}, scaled=True),
    Model("svm", "oncobench.models.svm:SupportVectorRegression", "SVM", "ml", scaled=True,
          keeps_rows=True),
    Model("rf", "oncobench.fast.forest:ForestRegressor", "Random forest", "ml",
          {"max_features": "sqrt"}, stock="sklearn.ensemble:RandomForestRegressor"),
    Model("xgb", "xgboost:XGBRegressor", "XGBoost", "ml", {"n_jobs": 1},
          rounds="n_estimators", bins="max_bin"),
    Model("knn", "sklearn.neighbors:KNeighborsRegressor", "KNN", "ml", scaled=True,
          keeps_rows=True),
    Model("clinical", "sklearn.linear_model:Ridge", "Clinical regression", "clinical", scaled=True),
]
# fmt: on
_CLINICAL = replace(MODELS["lr"], name="clinical", title="Clinical regression", family="clinical")
#: The models of each ``Task.model_group``.
_MODEL_GROUPS = {
    "classes": [*MODELS.values(), _CLINICAL],
    "survival": _SURVIVAL,
    "continuous": _CONTINUOUS,
}


def get_task_models(task: str) -> dict[str, Model]:
    """Return the registered models of ``task``. ``clinical`` is for a few clinical variables."""
    models = _MODEL_GROUPS.get(get_task(task).model_group, [])
    return {model.name: replace(model, task=task) for model in models}


def get_model_families(task: str = "classes") -> dict[str, list[str]]:
    """Return the model names in each family, and in ``all``, which leaves out the baselines."""
    families: dict[str, list[str]] = {"all": []}
    for model in get_task_models(task).values():
        families.setdefault(model.family, []).append(model.name)
        if model.family not in ("baseline", "clinical"):
            families["all"].append(model.name)
    return families


def _list_entries(models: Any) -> list[str | Model]:
    """Return ``models`` as a list, with each bare estimator as a ``Model`` of a distinct name."""
    if isinstance(models, Mapping):
        return [_wrap_estimator(str(name), estimator) for name, estimator in models.items()]
    is_single = isinstance(models, str) or hasattr(models, "fit")
    entries: list[str | Model] = []
    counts = Counter[str]()
    for entry in [models] if is_single or not isinstance(models, Iterable) else models:
        if not isinstance(entry, str | Model):
            steps = getattr(entry, "steps", None)
            name = type(steps[-1][1] if steps else entry).__name__
            counts[name] += 1
            entry = _wrap_estimator(name if counts[name] == 1 else f"{name}_{counts[name]}", entry)
        entries.append(entry)
    return entries


def _wrap_estimator(name: str, estimator: Any) -> Model:
    from oncobench.models.column_selection import has_custom_transformer

    is_estimator = all(hasattr(estimator, method) for method in ("fit", "predict", "get_params"))
    if isinstance(estimator, type) or not is_estimator:
        raise UserError(
            "models takes names, Model objects and estimators that can predict, such as "
            f"LogisticRegression(), not {estimator!r:.60}."
        )
    return Model(name, estimator, takes_frame=has_custom_transformer(estimator))


def resolve_models(models: Any, task: str = "classes") -> list[Model]:
    """Convert names, family names, estimators and ``Model`` objects to models, each once."""
    registered, families = get_task_models(task), get_model_families(task)
    resolved: dict[str, Model] = {}
    for entry in _list_entries(models):
        if isinstance(entry, Model):
            matches = [entry if entry.task else replace(entry, task=task)]
        elif (name := entry.strip().lower()) in registered or name in families:
            matches = [registered[member] for member in families.get(name, [name])]
        else:
            raise make_unknown_name_error("model", entry, dict.fromkeys([*families, *registered]))
        for model in matches:
            if resolved.setdefault(model.name, model) != model:
                raise UserError(f"Two different models are named '{model.name}'. Rename one.")
    return list(resolved.values())
