"""Find an encoder's files: in a folder, already downloaded, or on the Hugging Face Hub."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from annomap_assets.errors import AnnomapError
from annomap_assets.training.conventions import conventions_of, read_json

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.codes"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]
_VOCABULARIES = ["tokenizer.json", "vocab.*", "*.model"]


def locate(encoder: str) -> Path:
    """The folder for an absolute path or a name. The network is used only if files are missing."""
    if not Path(encoder).is_absolute():
        return _downloaded(encoder) or _download(encoder)
    if not Path(encoder).is_dir():
        raise AnnomapError(f"The encoder folder {encoder} does not exist. Correct `encoder` in annomap.toml.")
    # Given no vocabulary, transformers makes up a tokenizer that knows no words.
    if not _holds(Path(encoder), _VOCABULARIES):
        raise AnnomapError(
            f"The encoder folder {encoder} has no tokenizer. Save the model's tokenizer there too."
        )
    return Path(encoder)


def was_misread_by_0_1(encoder: str, *, pools: bool = True) -> bool:
    """Whether release 0.1 got another result from it. False for one whose files are not here.

    A fine-tuned model never uses the encoder's pooling: say so with `pools=False`.
    """
    if not (folder := Path(encoder) if Path(encoder).is_absolute() else _downloaded(encoder)):
        return False
    try:
        now = conventions_of(folder)
        took_first = read_json(folder / "1_Pooling" / "config.json").get("pooling_mode_cls_token")
    except AnnomapError:
        return True
    # The two means differ only in their length, which embeddings lose.
    same = [("cls",)] if took_first else [("mean",), ("mean_sqrt_len_tokens",)]
    return bool(now.prefix or now.lower_case or (pools and now.pooling not in same))


def identity(folder: Path) -> str:
    """A digest that changes when the encoder's files do, and not when the folder moves."""
    files = [(path.name, path.stat()) for path in sorted(folder.iterdir()) if path.is_file()]
    facts = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in files]
    # A Hub snapshot is named by its commit, which is the same on every host.
    is_snapshot = folder.parent.name == "snapshots"
    return hashlib.sha256(repr(folder.name if is_snapshot else facts).encode()).hexdigest()[:16]


def _holds(folder: Path, patterns: Iterable[str]) -> bool:
    return any(path.exists() for pattern in patterns for path in folder.glob(pattern))


def _downloaded(encoder: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(encoder, "config.json")
    except ValueError:
        return None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    return folder if _holds(folder, _WEIGHTS) and _holds(folder, _VOCABULARIES) else None


def _download(encoder: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # Weights come last, so a download that was cut short never passes as whole.
        for patterns in (_SMALL_FILES, *_WEIGHTS):
            folder = Path(
                snapshot_download(encoder, allow_patterns=list(patterns), ignore_patterns=_OTHER_RUNTIMES)
            )
            if patterns != _SMALL_FILES and _holds(folder, _WEIGHTS):
                return folder
        raise FileNotFoundError("no PyTorch weights were found")
    except Exception as error:  # The Hub client passes on its HTTP library's errors as they are.
        raise AnnomapError(
            f'The encoder "{encoder}" could not be downloaded: {first_line(error)}\n'
            "Check its name and the connection, or copy its files into a folder and set "
            "`encoder` to that folder in annomap.toml."
        ) from error


def first_line(error: Exception) -> str:
    """The gist of a library's long message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
