"""The [models.NAME] tables of annomap.toml, and the presets."""

from typing import Any, Literal

from pydantic import Field, model_validator

from annomap_assets.project.section import Name, Section

_MINILM = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_ENCODER = f"{_MINILM}:3"  # Its upper three layers double the cost, and add little.
TUNED_ENCODER = f"{_MINILM}:4"  # Its frozen layers are those three, which a run computes anyway.
_MPNET = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

PRESETS: dict[str, dict[str, Any]] = {
    "quick": {"architecture": "single_gt", "trained_layers": 1, "learning_rate": 5e-4},
    "minilm": {"architecture": "single_gt", "encoder": _MINILM, "learning_rate": 1e-4},
    "roberta": {"architecture": "single_gt", "encoder": "FacebookAI/roberta-base", "learning_rate": 5e-5},
    "disco": {"architecture": "disco", "learning_rate": 2e-3, "controls": True},
    "disco_mpnet": {"architecture": "disco", "encoder": _MPNET, "learning_rate": 2e-3, "controls": True},
    "soft": {"architecture": "soft", "trained_layers": 1, "learning_rate": 5e-4},
    "multitask": {"architecture": "multitask", "trained_layers": 1, "learning_rate": 5e-4},
}
DEFAULT_MODELS = ("quick", "disco")
STEPS_PER_CLASS = {"quick": 12, "disco": 25}
# Each module of training/models, and whether it learns from every vote (Multi-GT) or from one label per item.
ARCHITECTURES = {"disco": True, "multitask": True, "single_gt": False, "soft": True}


class ModelSettings(Section):
    """A model to train, as a preset and what differs from it."""

    preset: str = "quick"
    """The preset that fills in what is left out: quick, minilm, roberta, disco, disco_mpnet, soft or multitask."""
    datasets: list[Name] | None = None
    """The datasets or studies that this model is for. All of them, if left out."""
    architecture: str = "single_gt"
    """What is learnt: single_gt, disco, soft or multitask. Set by the preset."""
    encoder: str | None = Field(None, min_length=1)
    """A Hugging Face encoder's name or folder. quick, soft, multitask and disco take the dataset's or the
    analysis's. Where that is the default, the first three add MiniLM's fourth layer to train, except for spans,
    and disco without `lower_layer` takes all-mpnet-base-v2."""
    lower_layer: bool | None = None
    """Whether disco also sees the mean of the states under the encoder's top layer.
    On, unless the model has an `encoder` of its own."""
    trained_layers: int | None = Field(None, ge=1)
    """How many of the encoder's top layers are fine-tuned. With its depth or more, all of it is."""
    learning_rate: float = Field(5e-5, gt=0)
    """Adam's highest rate. Set by the preset."""
    epochs: int = Field(5, ge=1)
    """Passes over the training items. Each is logged."""
    batch_size: int | None = Field(None, ge=1)
    """Items per step, or votes for disco. If left out, 32 or 200, adapted to the dataset's size.
    With one trained layer it grows to 64 on large datasets."""
    steps_per_class: int | None = Field(None, ge=1)
    """Without `batch_size`, a small dataset's batches shrink until an epoch has this many steps for each class, or
    100 in all (200 for DisCo). It is 12 for quick and 25 for disco, unless you change what their preset sets."""
    max_tokens: int = Field(256, ge=8)
    """Texts are cut off at this many tokens. Up to 256, a lower `max_seq_length` of the encoder's own comes first."""
    seed: int = Field(0, ge=0, lt=2**30)
    """The random seed."""
    seeds: int = Field(1, ge=1, le=100)
    """How many times to train, with seeds counted up from `seed`, to see how stable the map is."""
    controls: bool = False
    """Whether a Multi-GT model is also run with shuffled annotators and base rates. On for disco."""
    compare_cleaning: bool = False
    """Whether every refresh trains it on cleaned labels too, for `cleaning_scores`. That takes 15 times as long."""
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where to train. auto takes CUDA or Apple's MPS where present."""
    precision: Literal["auto", "float32"] = "auto"
    """auto multiplies in bfloat16 where the hardware has it, and follows `analysis.quantize`. float32 does neither."""
    log: str | None = Field(None, min_length=1)
    """A training log of your own, as a file or folder, to import instead of training."""

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        preset = raw.get("preset", "quick")
        if not isinstance(preset, str) or preset not in PRESETS:
            raise ValueError(f'preset "{preset}" is unknown. Choose one of: {", ".join(PRESETS)}')
        values = PRESETS[preset] | raw
        if values["architecture"] == "disco" and not values.get("encoder"):
            values.setdefault("lower_layer", True)
        if PRESETS[preset].items() <= values.items():
            values.setdefault("steps_per_class", STEPS_PER_CLASS.get(preset))
        return values

    @property
    def is_multi_gt(self) -> bool:
        """Whether it learns from every vote, and not from one label per item."""
        return ARCHITECTURES.get(self.architecture, False)

    @property
    def learns_annotators(self) -> bool:
        return self.architecture in ("disco", "multitask") and not self.log

    @property
    def default_encoder(self) -> str:
        if self.architecture != "disco":
            return TUNED_ENCODER
        return DEFAULT_ENCODER if self.lower_layer else _MPNET
