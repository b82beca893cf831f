"""The built-in datasets: where their files are, and how to read them."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from annomap_assets.ingest.corpora import demo
from annomap_assets.ingest.paths import matching
from annomap_assets.ingest.sheet import Sheet
from annomap_assets.project.datasets import DatasetSettings

_LEWIDI = (
    "https://raw.githubusercontent.com/Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0"
    "/LeWiDi_2-2023/MD-Agreement_dataset"
)
_MHS = "https://huggingface.co/datasets/ucberkeley-dlab/measuring-hate-speech/resolve/5468f6e118396646b02a2f691e771f6b6d9502ea"
_MHS_FILE = "measuring-hate-speech.parquet"
_MHS_HASH = "6819525ce61bc24344df9fc3f7bf48270b31038273cc27c67fc225b51433b0e1"
_MDA_HASHES = {
    "MD-Agreement_train.json": "0b100595f7d10fd9b4624c647af2888597472b2dea90643dc788278714f57a6d",
    "MD-Agreement_dev.json": "b42b6b54015589504de259241e14c17ff605baab4eb146effcb17a95fbfd69f5",
    "MD-Agreement_test.json": "a30f185ece8bc99a45ce50e0311593ee1a6882a816c93f6915cabd368f3fad53",
}


@dataclass(frozen=True)
class Download:
    url: str
    hashes: Mapping[str, str]
    """The SHA-256 of the file, or of each member that is wanted from a .tgz."""

    @property
    def is_archive(self) -> bool:
        return self.url.endswith(".tgz")


@dataclass(frozen=True)
class BuiltInDataset:
    credit: str
    downloads: tuple[Download, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    age: str | None = None
    """A column of ages, which become decades so that their groups are large enough to report."""

    def with_decades(self, sheet: Sheet) -> Sheet:
        if self.age is None or self.age not in sheet.columns:
            return sheet
        start = pl.col(self.age).cast(pl.Float64, strict=False).cast(pl.Int32, strict=False) // 10 * 10
        return sheet.with_columns(pl.format("{}-{}", start, start + 9).alias(self.age))

    def under(self, settings: DatasetSettings, columns: Sequence[str]) -> DatasetSettings:
        """The user's settings over ours. Another label column does not inherit the classes of the usual one."""
        defaults = {"target": [column for column in columns if column.startswith("target_")], **self.settings}
        of_label = ("cut", "label_map", "order", "gold", "gold_cut") if settings.label else ()
        own = {*settings.model_fields_set, *of_label}
        return settings.model_copy(update={key: value for key, value in defaults.items() if key not in own})


CORPORA = {
    "demo": BuiltInDataset(
        "Synthetic reviews, annotators and a machine labeller, generated from a seed.",
        settings={"attribute": list(demo.ATTRIBUTES), "machine": [demo.MACHINE]},
    ),
    "mda": BuiltInDataset(
        "MD-Agreement (Leonardelli et al. 2021; LeWiDi, SemEval-2023 Task 11). 1 is offensive. For research use.",
        tuple(Download(f"{_LEWIDI}/{name}", {name: digest}) for name, digest in _MDA_HASHES.items()),
    ),
    "sbic": BuiltInDataset(
        "Social Bias Frames (Sap et al. 2020), CC BY 4.0. 1 is an intent to offend.",
        (
            Download(
                "https://maartensap.com/social-bias-frames/SBIC.v2.tgz",
                {
                    "SBIC.v2.trn.csv": "2f0e813c31176b56027667630472bd3fc8b2e37a585e05e8575488127e56e9ac",
                    "SBIC.v2.dev.csv": "502eed536d2026ca7156a5fa137637b873a25d6011a811ff86136609b446c648",
                    "SBIC.v2.tst.csv": "3ddc919f269d7b5560cdcb9997075e1976234a0cab6adc00a84c7613470d4f10",
                },
            ),
        ),
        {
            "item": "post",
            "text": ["post"],
            "annotator": ["WorkerId"],
            "label": ["intentYN"],
            "cut": [0.5],
            "target": ["targetCategory"],
            "attribute": ["annotatorGender", "annotatorPolitics", "annotatorRace", "annotatorAge"],
        },
        age="annotatorAge",
    ),
    "mhs": BuiltInDataset(
        "Measuring Hate Speech (UC Berkeley D-Lab), CC BY 4.0.",
        (Download(f"{_MHS}/{_MHS_FILE}", {_MHS_FILE: _MHS_HASH}),),
        {
            "item": "comment_id",
            "text": ["text"],
            "annotator": ["annotator_id"],
            "label": ["hatespeech"],
            "label_map": {"0": "supportive", "1": "neutral", "2": "hate"},
            "order": ["supportive", "neutral", "hate"],
            "gold": "hate_speech_score",
            # Supportive is under -1, so -1 itself must exceed the first cut.
            "gold_cut": [math.nextafter(-1, -math.inf), 0.5],
            "attribute": [f"annotator_{each}" for each in ("gender", "educ", "income", "ideology", "age")],
        },
        age="annotator_age",
    ),
}


def local_files(name: str) -> list[Path]:
    """A corpus's files under $ANNOMAP_CORPORA. Those with their published names, if there are any."""
    root = os.environ.get("ANNOMAP_CORPORA")
    if not root or not CORPORA[name].downloads:
        return []
    found = matching(Path(root).expanduser().absolute(), name)
    published = {member for download in CORPORA[name].downloads for member in download.hashes}
    return [path for path in found if path.name in published] or found
