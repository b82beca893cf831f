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
from annomap_assets.report.blocks import Listing, Section
from annomap_assets.report.stored import Stored
from annomap_assets.report.view import View
from annomap_assets.report.wording import capital, whole
from annomap_assets.store.schema import Table
from annomap_assets.store.tables.judging import SIMULATION_SCORES
from annomap_assets.store.tables.training import EPOCH_PROBABILITIES
from annomap_assets.store.tables.votes import ANNOTATIONS, INGEST_NOTES, ITEMS

DRAWING_PACKAGES = ("altair", "vl-convert-python")
WITHHELD = "(withheld)"


def section(view: View) -> Section:
    stored, privacy = view.stored, view.privacy
    record = [
        ["Data fingerprint", _fingerprint(stored)],
        ["Written", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"],
        ["Annotators", "under their own ids" if privacy.real_names else "under pseudonyms"],
        ["Texts", "included" if privacy.texts else "left out"],
        ["Seeds", _seeds(stored)],
        ["Versions", _versions(stored)],
    ]
    return Section(
        "about",
        "About this page",
        "annomap made it from its stored tables. The fingerprint is that of the items and votes, in any order.",
        [
            Listing("Record", "", ["What", "Value"], record, prose=["Value"]),
            _ingest_notes(view),
            Listing(
                "Settings",
                "The dataset's are those that differ from the defaults.",
                ["Of", "Settings"],
                _settings(view),
                prose=["Settings"],
                folds=False,
            ),
        ],
    )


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


def _ingest_notes(view: View) -> Listing:
    """The details quote ids and texts."""
    width = 3 if view.privacy.shows_everything else 2
    return Listing(
        "Dropped, merged or superseded while reading",
        "",
        ["What", "Count", "Detail"][:width],
        [
            [capital(row["kind"].replace("_", " ")), whole(row["count"]), row["detail"]][:width]
            for row in view.stored.rows(INGEST_NOTES)
        ],
        prose=["Detail"],
    )


def _recorded(stored: Stored, table: Table) -> Iterator[tuple[str | None, Any]]:
    """The settings that a table was made with, by model."""
    for file in stored.files(table):
        if not file.record.provenance.skipped:
            yield file.partition.model, file.record.provenance.recipe.settings


def _models_and_scenarios(stored: Stored) -> dict[str, dict[str, Any]]:
    models = {f"model {model}": settings for model, settings in _recorded(stored, EPOCH_PROBABILITIES)}
    return models | {
        f"scenario {name}": settings
        for _, scenarios in _recorded(stored, SIMULATION_SCORES)
        for name, settings in scenarios.items()
    }


def _seeds(stored: Stored) -> str:
    seeds = [
        f"{name}: {each['seed']}" for name, each in _models_and_scenarios(stored).items() if "seed" in each
    ]
    return capital("; ".join([*seeds, "resampling has fixed seeds."]))


def _settings(view: View) -> list[list[str]]:
    _, (own, _file_names) = next(_recorded(view.stored, ANNOTATIONS))
    if not view.privacy.shows_everything:
        own = {key: value if key in IMPERSONAL else WITHHELD for key, value in own.items()}
    parts = {"dataset": own, **view.settings, **_models_and_scenarios(view.stored)}
    return [[capital(name), _spelled(settings)] for name, settings in parts.items()]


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
