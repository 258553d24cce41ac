"""The node models by name, and the settings with which each is trained."""

import json
from importlib import resources
from typing import Any, NamedTuple

from pyg_hyper import nn

MODELS: dict[str, Any] = {
    name: model
    for name, model in vars(nn).items()
    if isinstance(model, type) and nn.HyperModel in model.__mro__[1:]
    if model is not nn.BasicHyperGNN
}
_ALIASES = {name.lower(): name for name in MODELS} | {"mlp": "NodeMLP", "sheaf": "SheafHyperGNN"}
_TRAINING = ("epochs", "lr", "weight_decay", "patience")
_SETTINGS = json.loads(resources.files("pyg_hyper.train").joinpath("recipes.json").read_bytes())


class Recipe(NamedTuple):
    """Arguments for the model, besides its outer widths, and for ``fit``."""

    model: dict[str, Any]
    training: dict[str, Any]


def model_name(text: str) -> str:
    """The name of a model, from any usual spelling: hgnn+, ED-HNN."""
    key = text.lower().replace("+", "plus").replace("-", "").replace("_", "")
    if key not in _ALIASES:
        raise ValueError(f"There is no model '{text}'; choose from {', '.join(sorted(MODELS))}")
    return _ALIASES[key]


def recipe(model: str, dataset: str | None = None, **changes: Any) -> Recipe:
    """The settings in ``recipes.json``: the common ones, the model's, then a data set's."""
    common, own = _SETTINGS["any"], _SETTINGS.get(dataset, {})
    settings = common["any"] | common.get(model, {}) | own.get(model, {}) | changes
    training = {key: settings.pop(key) for key in _TRAINING if key in settings}
    return Recipe(settings, training)
