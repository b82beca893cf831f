"""The sentence-transformers modules that follow the pooling, such as Dense."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from annomap_assets.errors import AnnomapError
from annomap_assets.training.conventions import WEIGHTED, read_json
from annomap_assets.training.inputs import Array


class AfterPooling:
    def __init__(self, folder: Path, modules: Sequence[tuple[str, str]]) -> None:
        self._steps = [_module(kind, folder / place) for kind, place in modules]

    def __call__(self, pooled: Array) -> Array:
        vector = torch.tensor(pooled, dtype=torch.float32)
        with torch.inference_mode():
            for each in self._steps:
                vector = each(vector)
        return vector.numpy()


def _module(kind: str, folder: Path) -> Callable[[Tensor], Tensor]:
    if kind == "Normalize":
        return partial(functional.normalize, dim=0)
    config = read_json(folder / "config.json")
    home, _, name = config.get("activation_function", "torch.nn.Tanh").rpartition(".")
    is_of_sentences = config.get("module_input_name", "sentence_embedding") == "sentence_embedding"
    if kind not in WEIGHTED or not (is_of_sentences and home.startswith("torch.nn") and hasattr(nn, name)):
        raise AnnomapError(
            f"The encoder in {folder.parent} has a {kind} module that annomap cannot apply. Choose another `encoder`."
        )
    weights = _weights(folder)
    if kind == "LayerNorm":
        return lambda x: functional.layer_norm(x, x.shape, weights["norm.weight"], weights["norm.bias"])
    activation = getattr(nn, name)()
    bias = weights.get("linear.bias")

    def dense(x: Tensor) -> Tensor:
        output: Tensor = activation(functional.linear(x, weights["linear.weight"], bias))
        if config.get("use_residual"):
            output = output + (weights["residual.weight"] @ x if "residual.weight" in weights else x)
        return output

    return dense


def _weights(folder: Path) -> dict[str, Tensor]:
    if (path := folder / "model.safetensors").exists():
        weights = load_file(path)
    elif (path := folder / "pytorch_model.bin").exists():
        weights = torch.load(path, map_location="cpu", weights_only=True)
    else:
        raise AnnomapError(f"{folder} has no weights. Save or download the encoder again.")
    return {name: each.float() for name, each in weights.items()}
