"""annomap's assets, for a Dagster code location of the user's own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

import dagster as dg

from annomap_assets.errors import AnnomapError
from annomap_assets.library.analysis import INPUTS, add_votes
from annomap_assets.library.options import Options
from annomap_assets.orchestration.assets import GROUP, build_assets
from annomap_assets.orchestration.resources import STORE, store_resource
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
        return _prefixed(folder, parts)

    if name not in Project.load(folder).settings.names:  # Its partition must be there before its votes are.
        with editing(folder) as document:
            set_table(document, "datasets", name, {"files": f"{INPUTS}/{name}/votes.parquet"})

    source = upstream if isinstance(upstream, dg.AssetKey) else dg.AssetKey(upstream)

    @dg.asset(key=[*parts, "votes_file"], ins={"votes": dg.AssetIn(source)}, group_name=GROUP)
    def votes_file(votes: Any) -> dg.MaterializeResult[None]:
        """The upstream table of votes, as the file that annomap reads."""
        try:
            add_votes(folder, name, votes, options)
        except AnnomapError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        return dg.MaterializeResult()

    return [votes_file, *_prefixed(folder, parts, votes_file.key)]


def _prefixed(folder: Path, prefix: list[str], *feeders: dg.AssetKey) -> list[dg.AssetsDefinition]:
    """They bring their own resource. The steps that read files come after the `feeders`."""
    assets = build_assets(Project.load(folder), prefix=prefix, feeders=feeders)
    return list(dg.with_resources(assets, {"_".join([*prefix, STORE]): store_resource(folder)}))
