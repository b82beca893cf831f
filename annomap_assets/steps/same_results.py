"""Code that was rewritten, but trains the same models, so that an upgrade does not train them again."""

from pathlib import Path

from annomap_assets.engine.context import Context
from annomap_assets.errors import AnnomapError
from annomap_assets.training.conventions import conventions_of, prefix_by_name
from annomap_assets.training.hub import local_folder

# For each step that trains, the hashes of its code that give the same rows. A hash that is not listed is
# taken to give other rows, so forgetting this list costs time and never a correction.
SAME_RESULTS = (
    {"578bb9c93a37e56d", "7beb830de05a7a9a", "bfd10a5c33f08bf8"},  # epoch_probabilities
    {"40b9878869b2cca8", "5838e781ffbf5358", "3afe1da85d7b2de1"},  # control_probabilities
    {"4b1fd002d6a4135f", "88829d3a4cba5f2d", "37baa0d7b791c27b"},  # seed_probabilities
    {"e9f993137f7f7e54", "9d0783451c8a8da3", "c122a22a32db6b4f"},  # cleaning_scores
)
# Those of them that ignored `max_seq_length` and Dense modules, and trusted a download that lacked the pooling.
_BEFORE_DENSE = {
    *("578bb9c93a37e56d", "40b9878869b2cca8", "4b1fd002d6a4135f", "e9f993137f7f7e54"),
    *("7beb830de05a7a9a", "5838e781ffbf5358", "88829d3a4cba5f2d", "9d0783451c8a8da3"),
}


def trains_the_same(ctx: Context, encoder: str, old: str, new: str) -> bool:
    if not any({old, new} <= hashes for hashes in SAME_RESULTS):
        return False
    pools = ctx.model.architecture == "disco"
    return old not in _BEFORE_DENSE or not _may_have_been_misread(encoder, ctx.model.max_tokens, pools=pools)


def _may_have_been_misread(encoder: str, max_tokens: int, *, pools: bool) -> bool:
    if not (folder := local_folder(encoder)):
        return False
    try:
        now = conventions_of(folder)
    except AnnomapError:
        return True
    # Nothing records whether a download was whole at the time, so all that it could have lacked counts.
    needs_its_files = (
        now.lower_case or now.prefix != prefix_by_name(folder) or (pools and now.pooling != ("mean",))
    )
    return bool(
        now.token_limit(max_tokens) < max_tokens
        or (pools and now.modules)
        or (needs_its_files and not Path(encoder).is_absolute())
    )
