"""Finding options that work, by trying them on the files."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.checks.plausibility import first_doubt
from annomap_assets.ingest.checks.refinements import kind_of_answer, machines_apart
from annomap_assets.ingest.messages import Change, Unclear
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.store.tables.votes import ANNOTATIONS

MOST_READINGS = 24
SECONDS = 30
_LONGEST_CHAIN = 5


def working_changes(
    error: Unclear, read: Callable[[Change], IngestedDataset]
) -> Iterator[tuple[Change, IngestedDataset]]:
    """The changes under which the files are read, and plausibly, likeliest first.

    One that leads to a further question is followed, so that the user needs only one more command.
    """
    tried: list[Change] = [{}]
    seen: set[int] = set()
    deadline = time.monotonic() + SECONDS

    def follow(error: Unclear, before: Change, depth: int) -> Iterator[tuple[Change, IngestedDataset]]:
        for change in (before | each for each in error.changes):
            if change in tried or len(tried) > MOST_READINGS or time.monotonic() > deadline:
                continue
            tried.append(change)
            try:
                dataset = read(change)
                doubt = first_doubt(dataset)
            except Unclear as further:
                doubt = further
            except AnnomapError:
                continue
            if doubt and depth < _LONGEST_CHAIN:
                yield from follow(doubt, change, depth + 1)
            elif not doubt:
                best, dataset = refined(dataset, change, read)
                if (votes := int(dataset.tables[ANNOTATIONS].hash_rows().sum())) not in seen:
                    seen.add(votes)
                    yield best, dataset

    return follow(error, {}, 1)


def refined(
    dataset: IngestedDataset, change: Change, read: Callable[[Change], IngestedDataset]
) -> tuple[Change, IngestedDataset]:
    """With the further options that a working reading needs to be right."""
    if better := kind_of_answer(dataset) | machines_apart(dataset):
        with suppress(AnnomapError):
            return change | better, read(change | better)
    return change, dataset
