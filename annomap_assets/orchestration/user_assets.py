"""annomap's assets, for a Dagster code location of the user's own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import dagster as dg

from annomap_assets.errors import AnnomapError
from annomap_assets.library.analysis import INPUTS, add_votes
from annomap_assets.library.options import Options
from annomap_assets.orchestration.embedded import feeding_asset, prefixed_assets
from annomap_assets.project.editing import editing, set_table
from annomap_assets.project.folder import Project


def dagster_assets(
    project: str | os.PathLike[str],
    *,
    prefix: str | Sequence[str] = "annomap",
    upstream: str | Sequence[str] | dg.AssetKey | None = None,
    name: str = "votes",
    **options: Unpack[Options],
) -> list[dg.AssetsDefinition]:
    """The assets of the project in that folder, with `prefix` before their keys.

    With `upstream`, the key of an asset whose value is a table of votes, a further asset named `PREFIX/votes_file`
    adds that table to the project as the dataset `name`, read with the `options` of `annomap add`.
    """
    folder = Path(project).expanduser().resolve()
    parts = [prefix] if isinstance(prefix, str) else list(prefix)
    if upstream is None:
        if options:
            raise AnnomapError(
                f"{next(iter(options))}= says how to read upstream=. Give that too, or leave it out."
            )
        return prefixed_assets(Project.load(folder), parts)

    if name not in Project.load(folder).settings.names:  # Its partition must be there before its votes are.
        with editing(folder) as document:
            set_table(document, "datasets", name, {"files": f"{INPUTS}/{name}/votes.parquet"})

    def store(votes: Any) -> None:
        add_votes(folder, name, votes, options)

    key = dg.AssetKey([*parts, "votes_file"])
    source = upstream if isinstance(upstream, dg.AssetKey) else dg.AssetKey(upstream)
    return [feeding_asset(key, source, store), *prefixed_assets(Project.load(folder), parts, [key])]
