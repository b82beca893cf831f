"""What every stage of cleaning shares."""

from dataclasses import dataclass
from pathlib import Path

from annomap_assets.ingest.cleaning.annotators import Pseudonyms
from annomap_assets.ingest.cleaning.items import ItemIndex
from annomap_assets.ingest.cleaning.notes import Notes
from annomap_assets.ingest.detection.roles import Roles


@dataclass(frozen=True)
class Cleaning:
    roles: Roles
    index: ItemIndex
    notes: Notes
    pseudonyms: Pseudonyms
    folder: Path
