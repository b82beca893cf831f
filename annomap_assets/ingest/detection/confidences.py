"""Which column holds each machine labeller's confidence."""

from collections.abc import Mapping

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.detection.columns import Column, KeyedSheet
from annomap_assets.project.datasets import DatasetSettings


def confidence_columns(
    votes: KeyedSheet, machines: Mapping[str, Column | None], settings: DatasetSettings
) -> dict[str, Column]:
    """It lies in the same sheet as the machine's labels. Unless it is given, its name must say what it is."""
    given = settings.confidence
    paired = dict(zip(settings.machine, given, strict=True)) if len(given) == len(settings.machine) else {}
    found = {}
    for name, labels in machines.items():
        table = labels.table if labels else votes
        # Machines that are columns of one sheet cannot share a column of confidences.
        is_alone = (
            not labels or sum(each is not None and each.table is table for each in machines.values()) == 1
        )
        if given and not paired and not (is_alone and len(given) == 1):
            raise AnnomapError(
                'Give one --confidence for each --machine, in the same order, and "" for none.'
            )
        if given:
            wanted = paired.get(name, given[0])
            column = wanted and table.sheet.column(wanted, "--confidence")
        else:
            usual = [f"{name}_confidence", f"confidence_{name}", *["confidence"] * is_alone]
            column = next(filter(None, map(table.sheet.find, usual)), "")
        if column:
            found[name] = Column(table, column)
    return found
