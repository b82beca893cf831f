"""How the page was made: the data's fingerprint, the settings, the seeds and the versions."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import chain
from pathlib import PurePath
from typing import Any

from annomap_assets.project.datasets import IMPERSONAL
from annomap_assets.report.blocks import Block, Listing
from annomap_assets.report.stored import Stored
from annomap_assets.report.view import View
from annomap_assets.report.wording import capital, whole
from annomap_assets.store.schema import Table
from annomap_assets.store.tables.decisions import LABELLER_RANKINGS
from annomap_assets.store.tables.judging import SIMULATION_SCORES
from annomap_assets.store.tables.training import EPOCH_PROBABILITIES
from annomap_assets.store.tables.votes import ANNOTATIONS, INGEST_NOTES, ITEMS, WITHHELD

DRAWING_PACKAGES = ("altair", "vl-convert-python")


def blocks(view: View) -> Iterator[Block]:
    stored, privacy = view.stored, view.privacy
    record = {
        "Data fingerprint": _fingerprint(stored),
        "Written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "Texts": "included" if privacy.texts else "left out",
        "Seeds": "Resampling has fixed seeds. Those of models and scenarios are among their settings.",
        "Versions": _versions(stored),
        **_settings(view),
    }
    yield Listing(
        "Record",
        "The fingerprint is that of the items and votes, in any order. The dataset's settings are those that differ "
        "from the defaults.",
        ({"What": what, "Value": value} for what, value in record.items()),
        folds=False,
    )
    notes = (
        {
            "What": capital(row["kind"].replace("_", " ")),
            "Count": whole(row["count"]),
            "Detail": row["detail"] if privacy.shows_everything else None,  # It quotes ids and texts.
        }
        for row in stored.rows(INGEST_NOTES)
    )
    yield Listing("Dropped, merged or superseded while reading", "", notes)


def _fingerprint(stored: Stored) -> str:
    digests = [file.record.digest for table in (ITEMS, ANNOTATIONS) for file in stored.files(table)]
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()[:16]


def _versions(stored: Stored) -> str:
    used: dict[str, set[str]] = defaultdict(set)
    for file in chain(*stored.source.inputs.values()):
        for package, number in file.record.provenance.versions.items():
            used[package].add(number)
    used |= {package: {version(package)} for package in DRAWING_PACKAGES}
    return ", ".join(f"{package} {' and '.join(sorted(numbers))}" for package, numbers in used.items())


def _recorded(stored: Stored, table: Table) -> Iterator[tuple[str | None, Any]]:
    """The settings that a table was made with, by model."""
    for file in stored.files(table):
        if not file.record.provenance.skipped:
            yield file.partition.model, file.record.provenance.recipe.settings


def _settings(view: View) -> dict[str, str]:
    _, (own, _file_names) = next(_recorded(view.stored, ANNOTATIONS))
    if not view.privacy.shows_everything:
        own = {key: value if key in IMPERSONAL else WITHHELD for key, value in own.items()}
    parts = {"dataset": own, **view.settings}
    parts |= {f"model {model}": settings for model, settings in _recorded(view.stored, EPOCH_PROBABILITIES)}
    if view.stored.rows(LABELLER_RANKINGS):
        for _, scenarios in _recorded(view.stored, SIMULATION_SCORES):
            parts |= {f"scenario {name}": settings for name, settings in scenarios.items()}
    return {capital(name): _spelled(settings) for name, settings in parts.items()}


def _spelled(value: Any) -> str:
    """A path is cut to its last part, since the rest tells of its owner's machine."""
    if isinstance(value, dict):
        pairs = ((key, _spelled(each), isinstance(each, dict | list)) for key, each in value.items())
        return ", ".join(f"{key} = ({text})" if nested else f"{key} = {text}" for key, text, nested in pairs)
    if isinstance(value, list):
        return ", ".join(filter(None, map(_spelled, value)))
    if isinstance(value, str):
        return f"…/{PurePath(value).name}" if PurePath(value).is_absolute() else value
    return "" if value is None else json.dumps(value)
