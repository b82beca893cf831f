"""Our assets inside someone else's Dagster code location."""

from collections.abc import Callable, Sequence
from typing import Any

import dagster as dg

from annomap_assets.errors import AnnomapError
from annomap_assets.orchestration.assets import GROUP, build_assets
from annomap_assets.orchestration.resources import STORE, store_resource
from annomap_assets.project.folder import Project


def prefixed_assets(
    project: Project, prefix: Sequence[str], feeders: Sequence[dg.AssetKey] = ()
) -> list[dg.AssetsDefinition]:
    """They bring their own resource. The steps that read files come after the `feeders`."""
    assets = build_assets(project, prefix=prefix, feeders=feeders)
    return list(dg.with_resources(assets, {"_".join([*prefix, STORE]): store_resource(project.folder)}))


def feeding_asset(
    key: dg.AssetKey, upstream: dg.AssetKey, store: Callable[[Any], None]
) -> dg.AssetsDefinition:
    """Loads the upstream asset through its own I/O manager, and has `store` write it as the dataset's file."""

    @dg.asset(key=key, ins={"votes": dg.AssetIn(upstream)}, group_name=GROUP)
    def votes_file(votes: Any) -> dg.MaterializeResult[None]:
        """The upstream table of votes, as the file that annomap reads."""
        try:
            store(votes)
        except AnnomapError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        return dg.MaterializeResult()

    return votes_file
