"""The classifiers closest to the paper's, and the variants that test a verdict's robustness."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from oncobench.models.registry import MODELS, Model, resolve_models

# The estimators that replace the registered ones, by the name of their form.
PAPER_ESTIMATORS = {
    "textbook": "oncobench.papers.abbasi.textbook_networks:TextbookNetwork",
    "plain": "oncobench.papers.abbasi.unregularised_qda:UnregularisedQDA",
}
VARIANT_TITLES = {
    "linear": "linear SVM",
    "adapted": "our adapted networks",
    "shrunk": "shrunk QDA",
    "textbook": "textbook networks",
    "plain": "plain QDA",
}


def resolve_paper_models(names: Iterable[str]) -> list[Model]:
    """Return the models ``names``, with textbook networks and plain QDA under the usual names."""
    models = []
    for model in resolve_models(names):
        if model.family == "dl":
            # Without warm-up and weight averaging, the validation loss is noisier.
            params = {**model.params, "patience": 10}
            models.append(replace(model, estimator=PAPER_ESTIMATORS["textbook"], params=params))
        elif model.name == "qda":
            models.append(replace(model, estimator=PAPER_ESTIMATORS["plain"]))
        else:
            models.append(model)
    return models


def get_form(model: Model) -> str:
    """Return the form of a network or of QDA, or an empty string for any other model."""
    is_paper_form = model.estimator in PAPER_ESTIMATORS.values()
    if model.family == "dl":
        return "textbook" if is_paper_form else "adapted"
    if parse_variant_name(model)[0] == "qda":
        return "plain" if is_paper_form else "shrunk"
    return ""


def describe_forms(models: Iterable[Model]) -> str:
    """Return the caption's sentence on the forms of the networks, QDA and SVM in ``models``."""
    forms = {get_form(model) or model.name for model in models}
    sentences = {
        "textbook": "The networks are the textbook form.",
        "adapted": "The networks are our adapted form, not the textbook form.",
        "plain": "QDA has no shrinkage.",
        "shrunk": "QDA is shrunk.",
        "svm": "The SVM's default kernel is RBF.",
    }
    return " ".join(sentence for form, sentence in sentences.items() if form in forms)


def make_variant(model: Model, label: str, **params: Any) -> Model:
    """Return ``model`` with other ``params``, named as in ``svm (linear)``."""
    return replace(
        model,
        name=f"{model.name} ({label})",
        title=f"{model.title} ({label})",
        params={**model.params, **params},
    )


def parse_variant_name(model: Model) -> tuple[str, str]:
    """Return a variant's base model name and its label, which is empty for a base model."""
    name, _, label = model.name.partition(" (")
    return name, label.removesuffix(")")


def make_other_forms(models: Iterable[Model]) -> list[Model]:
    """Return the other form of each network and of QDA in ``models``, as a variant."""
    variants = []
    for model in filter(get_form, models):
        if get_form(model) in PAPER_ESTIMATORS:
            other = MODELS[model.name]
        else:
            (other,) = resolve_paper_models([model.name])
        variants.append(make_variant(other, get_form(other)))
    return variants


LINEAR_SVM = make_variant(MODELS["svm"], "linear", kernel="linear")

TUNING_CANDIDATES = [
    *(make_variant(MODELS["lr"], f"C = {C}", C=C) for C in (0.001, 0.01, 0.1)),
    *(make_variant(MODELS["svm"], f"linear, C = {C}", kernel="linear", C=C) for C in (0.001, 0.01)),
    make_variant(MODELS["svm"], "C = 10", C=10),
]
"""Penalties to select on the validation rows, as early stopping selects a network's epoch."""
