"""Find an encoder's files: in a folder, already downloaded, or on the Hugging Face Hub."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from annomap_assets.errors import AnnomapError
from annomap_assets.training.conventions import WEIGHTED, modules_of, read_json

# The commits of the presets' encoders, so that a change on the Hub changes nobody's results.
REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
}
_HAVE_NO_MODULES = ("FacebookAI/roberta-base",)
_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.codes"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]
# Each format, the better first: as one file, and in shards.
_WEIGHTS = [("model.safetensors", "model-*.safetensors"), ("pytorch_model.bin", "pytorch_model-*.bin")]
_VOCABULARIES = ["tokenizer.json", "vocab.*", "*.model"]


def locate(encoder: str) -> Path:
    """The folder for an absolute path or a name. The network is used only if files are missing."""
    if not Path(encoder).is_absolute():
        return _whole(encoder, REVISIONS.get(encoder)) or _download(encoder)
    if not Path(encoder).is_dir():
        raise AnnomapError(f"The encoder folder {encoder} does not exist. Correct `encoder` in annomap.toml.")
    # Given no vocabulary, transformers makes up a tokenizer that knows no words.
    if not _holds(Path(encoder), _VOCABULARIES):
        raise AnnomapError(
            f"The encoder folder {encoder} has no tokenizer. Save the model's tokenizer there too."
        )
    return Path(encoder)


def identity(folder: Path) -> str:
    """A digest that changes when the encoder's files do, and not when the folder moves."""
    files = [(path.name, path.stat()) for path in sorted(folder.iterdir()) if path.is_file()]
    facts = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in files]
    # A Hub snapshot is named by its commit, which is the same on every host.
    is_snapshot = folder.parent.name == "snapshots"
    return hashlib.sha256(repr(folder.name if is_snapshot else facts).encode()).hexdigest()[:16]


def _holds(folder: Path, patterns: Iterable[str]) -> bool:
    return any(path.exists() for pattern in patterns for path in folder.glob(pattern))


def _has_weights(folder: Path) -> bool:
    for single, _ in _WEIGHTS:
        shards = read_json(folder / f"{single}.index.json").get("weight_map", {}).values()
        if (folder / single).exists() or (shards and all((folder / name).exists() for name in set(shards))):
            return True
    return False


def _weighted(folder: Path) -> list[Path]:
    """The encoder's own folder, and those of its modules that have weights."""
    return [folder, *(folder / place for kind, place in modules_of(folder) if kind in WEIGHTED)]


def _cached(encoder: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):
        if isinstance(config := try_to_load_from_cache(encoder, "config.json", revision=revision), str):
            return Path(config).parent
    return None


def _whole(encoder: str, revision: str | None) -> Path | None:
    """`AutoModel` fills the same cache, without the files that say how to pool. So they must be known not to exist."""
    from huggingface_hub import try_to_load_from_cache

    if not (folder := _cached(encoder, revision)):
        return None
    modules = try_to_load_from_cache(encoder, "modules.json", revision=revision)
    is_known = modules or encoder in _HAVE_NO_MODULES
    if not (is_known and _holds(folder, _VOCABULARIES)):
        return None
    poolings = (folder / place / "config.json" for kind, place in modules_of(folder) if kind == "Pooling")
    return folder if all(map(Path.exists, poolings)) and all(map(_has_weights, _weighted(folder))) else None


def _download(encoder: str) -> Path:
    begun = _cached(encoder, None)
    try:
        return _fetch(encoder, REVISIONS.get(encoder) or (begun.name if begun else None))
    except Exception as error:  # The Hub client passes on its HTTP library's errors as they are.
        # A host with no connection goes on with the revision that it has.
        if folder := _whole(encoder, None):
            return folder
        remedy = (
            f"The copy in {begun} may lack files, such as those that say how to pool. If it is whole, set"
            if begun and _has_weights(begun)
            else "Check its name and the connection, or copy its files into a folder and set"
        )
        raise AnnomapError(
            f'The encoder "{encoder}" could not be downloaded: {first_line(error)}\n'
            f"{remedy} `encoder` to that folder in annomap.toml."
        ) from error


def _fetch(encoder: str, revision: str | None) -> Path:
    from huggingface_hub import HfApi, snapshot_download

    fetch = partial(snapshot_download, encoder, revision=revision, ignore_patterns=_OTHER_RUNTIMES)
    # Asked first, since with no connection `snapshot_download` passes off whatever is cached as whole.
    files = HfApi().model_info(encoder, revision=revision).siblings or ()
    folder = Path(fetch(allow_patterns=_SMALL_FILES))
    if all(each.rfilename != "modules.json" for each in files):
        # This is how the Hub's cache records that a file does not exist.
        (record := folder.parents[1] / ".no_exist" / folder.name).mkdir(parents=True, exist_ok=True)
        (record / "modules.json").touch()
    # Weights come last, so a download that was cut short never passes as whole.
    for place in _weighted(folder):
        for names in _WEIGHTS:
            if not _has_weights(place):
                fetch(allow_patterns=[(place / name).relative_to(folder).as_posix() for name in names])
        if not _has_weights(place):
            raise FileNotFoundError("no PyTorch weights were found")
    return folder


def first_line(error: Exception) -> str:
    """The gist of a library's long message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
