"""Load a pretrained encoder, and run it without training. Importing this takes seconds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor

from annomap_assets.errors import AnnomapError
from annomap_assets.training.conventions import remote_code_refusal
from annomap_assets.training.hub import first_line
from annomap_assets.training.inputs import Array, Text

_BATCH_TOKENS = {"cpu": 1024, "mps": 8192, "cuda": 32768}
_USUAL_WIDTH = 384  # A narrower encoder takes more tokens at once.


@contextmanager
def _loading(folder: Path) -> Iterator[None]:
    # Otherwise transformers lists the unused pretraining head as if it were a fault.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        if "trust_remote_code" in str(error):
            raise remote_code_refusal(folder) from error
        raise AnnomapError(
            f"The encoder in {folder} cannot be loaded: {first_line(error)}\nIt needs the "
            "config, tokenizer and weights that `save_pretrained` writes."
        ) from error


def load_model(folder: Path, **config: Any) -> Any:
    # Loading may draw random weights, which must not shift a seeded run that has a cold cache.
    with _loading(folder), torch.random.fork_rng(devices=[]):
        model = transformers.AutoModel.from_pretrained(
            folder, trust_remote_code=False, dtype=torch.float32, **config
        )
    return model.get_encoder() if model.config.is_encoder_decoder else model


def load_tokenizer(folder: Path) -> Any:
    with _loading(folder):
        return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def token_limit(folder: Path, tokenizer: Any) -> int:
    """The longest input that the encoder takes."""
    with _loading(folder):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    positions = getattr(config, "max_position_embeddings", tokenizer.model_max_length)
    # Where the tokenizer does not say, allow for RoBERTa's two reserved positions.
    return int(positions - 2 if tokenizer.model_max_length > positions else tokenizer.model_max_length)


def tokenize(tokenizer: Any, texts: Sequence[Text], max_tokens: int) -> list[Array]:
    """For each text, a token id and a segment id per token."""
    encoded = tokenizer(list(texts), truncation=True, max_length=max_tokens, return_attention_mask=False)
    # A tokenizer that adds no special tokens gives nothing at all for an empty text.
    ids = [row or [0] for row in encoded["input_ids"]]
    given = encoded.get("token_type_ids") or [[]] * len(ids)
    segments = [own or [0] * len(row) for own, row in zip(given, ids, strict=True)]
    return [np.array(pair, np.int32).T for pair in zip(ids, segments, strict=True)]


def padded(tokens: Sequence[Array], config: Any) -> dict[str, Tensor]:
    """The stock model's arguments for these texts."""
    lengths = np.array([len(row) for row in tokens])
    mask = np.arange(lengths.max()) < lengths[:, None]
    grid = np.zeros((*mask.shape, 2), np.int64)
    grid[..., 0] = getattr(config, "pad_token_id", None) or 0
    grid[mask] = np.concatenate(tokens)
    arrays = {"input_ids": grid[..., 0], "attention_mask": mask.astype(np.int64)}
    if getattr(config, "type_vocab_size", 0) > 1:
        arrays["token_type_ids"] = grid[..., 1]
    return {name: torch.from_numpy(array.copy()) for name, array in arrays.items()}


def states_after(model: Any, layers: Sequence[int], tokens: Sequence[Array]) -> list[Sequence[Array]]:
    """For each text, its states [tokens, width] after each of these numbers of layers. -1 is the output.

    Texts of like length run together, to save padding.
    """
    order = sorted(range(len(tokens)), key=lambda index: -len(tokens[index]))
    most_tokens = _BATCH_TOKENS[model.device.type] * max(1, _USUAL_WIDTH // model.config.hidden_size)
    states: dict[int, Sequence[Array]] = {}
    while len(states) < len(order):
        size = max(1, most_tokens // len(tokens[order[len(states)]]))
        batch = order[len(states) : len(states) + size]
        inputs = padded([tokens[index] for index in batch], model.config)
        with torch.inference_mode():
            moved = {name: value.to(model.device) for name, value in inputs.items()}
            output = model(**moved, output_hidden_states=set(layers) != {-1})
            chosen = (output.last_hidden_state if at == -1 else output.hidden_states[at] for at in layers)
            grids = [each.float().cpu().numpy() for each in chosen]
        states |= {i: [grid[row, : len(tokens[i])] for grid in grids] for row, i in enumerate(batch)}
    return [states[index] for index in range(len(tokens))]
