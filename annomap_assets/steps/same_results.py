"""Code that was rewritten, but trains the same models, so that an upgrade does not train them again."""

from annomap_assets.engine.context import Context
from annomap_assets.training.hub import was_misread_by_0_1

RELEASE_0_1 = "1"
# For each step that trains, the hashes of its code that give the same rows. A hash that is not listed is
# taken to give other rows, so forgetting this list costs time and never a correction.
SAME_RESULTS = (
    {RELEASE_0_1, "578bb9c93a37e56d", "7beb830de05a7a9a"},  # epoch_probabilities
    {RELEASE_0_1, "40b9878869b2cca8", "5838e781ffbf5358"},  # control_probabilities
    {RELEASE_0_1, "4b1fd002d6a4135f", "88829d3a4cba5f2d"},  # seed_probabilities
    {"e9f993137f7f7e54", "9d0783451c8a8da3"},  # cleaning_scores
)


def trains_the_same(ctx: Context, encoder: str, old: str, new: str) -> bool:
    if not any({old, new} <= hashes for hashes in SAME_RESULTS):
        return False
    return old != RELEASE_0_1 or not was_misread_by_0_1(encoder, pools=ctx.model.architecture == "disco")
