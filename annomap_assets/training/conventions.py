"""How an encoder's authors mean it to be used, from the files that sentence-transformers saves with it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from annomap_assets.errors import AnnomapError
from annomap_assets.training.inputs import Array, Text

PACKABLE = {"bert", "roberta", "xlm-roberta", "camembert"}
USUAL_TOKENS = 256
WEIGHTED = ("Dense", "LayerNorm")
# Each mode, with the end of the flag that older files set for it. Several are joined in this order.
_POOLINGS: dict[str, tuple[str, Callable[[Array, int], Array]]] = {
    "cls": ("cls_token", lambda x, start: x[start]),
    "max": ("max_tokens", lambda x, start: x[start:].max(0)),
    "mean": ("mean_tokens", lambda x, start: x[start:].mean(0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda x, start: x[start:].sum(0) / (len(x) - start) ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda x, start: np.average(x[start:], 0, np.arange(start, len(x)) + 1)),
    "lasttoken": ("lasttoken", lambda x, start: x[-1]),
}  # fmt: skip
# E5 gives its prefix only in the prose of its model card. The variants that take instructions need none.
_E5 = re.compile(r"\be5-(small|base|large)(?!.*instruct)", re.IGNORECASE)


@dataclass(frozen=True)
class Conventions:
    """The defaults are those of a plain transformers folder."""

    prefix: str = ""
    lower_case: bool = False
    pooling: tuple[str, ...] = ("mean",)
    pools_prefix: bool = True
    max_tokens: int | None = None
    modules: tuple[tuple[str, str], ...] = ()
    """The kind and folder of each module that turns the pooled vector in another direction."""

    def token_limit(self, asked: int) -> int:
        """To ask for more than is usual overrules the encoder's authors."""
        return asked if asked > USUAL_TOKENS else min(asked, self.max_tokens or asked)

    def prepared(self, text: Text) -> Text:
        """What the tokenizer is given. A pair takes the prefix once."""
        first, *rest = (text,) if isinstance(text, str) else text
        parts = [part.lower() if self.lower_case else part for part in (self.prefix + first, *rest)]
        return (parts[0], parts[1]) if rest else parts[0]

    def pooled(self, states: Array, start: int) -> Array:
        """One vector from the states [tokens, width], leaving out the first `start` tokens."""
        start = min(start, len(states) - 1)
        return np.concatenate([_POOLINGS[mode][1](states, start) for mode in self.pooling])


def conventions_of(folder: Path) -> Conventions:
    """Refuses an encoder that cannot be used as its authors meant."""
    modules = modules_of(folder)
    config = read_json(folder / "config.json")
    # transformers would load an own class that borrows a known type as that type, with random weights.
    built_in = config.get("model_type", "").replace("_", "").replace("-", "") + "model"
    own_class = config.get("auto_map", {}).get("AutoModel", built_in).rpartition(".")[2]
    if own_class.lower() != built_in or not all(
        each["type"].startswith("sentence_transformers.") for each in read_json(folder / "modules.json")
    ):
        raise remote_code_refusal(folder)
    place = next((path for kind, path in modules if kind == "Pooling"), "1_Pooling")
    pooling = read_json(folder / place / "config.json")
    flagged = [mode for mode, (flag, _) in _POOLINGS.items() if pooling.get(f"pooling_mode_{flag}")]
    named = pooling.get("pooling_mode") or flagged or "mean"
    modes = (named,) if isinstance(named, str) else tuple(named)
    if unknown := set(modes) - set(_POOLINGS):
        raise AnnomapError(
            f'The encoder in {folder} pools by "{unknown.pop()}", which annomap cannot do. Choose another `encoder`.'
        )
    prefix = _prefix(folder)
    saved = read_json(folder / "sentence_bert_config.json")
    later = [each for each in modules if each[0] not in ("Transformer", "Pooling", "Dropout")]
    while later and later[-1][0] == "Normalize":  # Every embedding gets unit length.
        later.pop()
    pools_prefix = pooling.get("include_prompt", True) or not prefix
    lower_case = bool(saved.get("do_lower_case"))
    return Conventions(prefix, lower_case, modes, pools_prefix, saved.get("max_seq_length"), tuple(later))


def remote_code_refusal(folder: Path) -> AnnomapError:
    return AnnomapError(
        f"The encoder in {folder} needs Python code of its own, and annomap never runs code that comes with "
        "a model. In annomap.toml, choose an `encoder` that loads without `trust_remote_code`."
    )


def read_json(path: Path) -> Any:
    """An absent file is as good as an empty one."""
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise AnnomapError(
            f"{path} is not valid JSON: {error}. Save or download the encoder again."
        ) from error


def modules_of(folder: Path) -> list[tuple[str, str]]:
    """The kind and the folder of each."""
    return [(each["type"].rpartition(".")[2], each["path"]) for each in read_json(folder / "modules.json")]


def _prefix(folder: Path) -> str:
    saved = read_json(folder / "config_sentence_transformers.json")
    prompts = saved.get("prompts") or {}
    given = map(prompts.get, (saved.get("default_prompt_name"), "classification", "Classification"))
    return next(filter(None, given), _prefix_by_name(folder))


def _prefix_by_name(folder: Path) -> str:
    name = folder.parents[1].name if folder.parent.name == "snapshots" else folder.name
    saved_from = read_json(folder / "config.json").get("_name_or_path", "")
    return "query: " if _E5.search(name) or _E5.search(saved_from) else ""
