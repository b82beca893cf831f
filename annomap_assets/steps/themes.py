"""What people disagree about, who differs, what machines get wrong, and the classes' shares over time."""

from annomap_assets.errors import NotApplicable
from annomap_assets.steps.context import Context
from annomap_assets.steps.decisions import answered_audit, best_labeller, judged_corpus
from annomap_assets.steps.step import Output, Outputs, writes
from annomap_assets.store.tables import themes as tables
from annomap_assets.store.tables import votes
from annomap_assets.store.tables.consensus import ANNOTATOR_REPORTS
from annomap_assets.store.tables.decisions import LABELLER_RANKINGS
from annomap_assets.store.tables.truth import FINAL_LABELS


@writes(tables.DISAGREEMENT_THEMES)
def disagreement_themes(ctx: Context) -> Output:
    if (items := ctx.read(votes.ITEMS))["text"].is_null().all():
        return []
    from annomap_assets.analysis.themes import theme_rows

    return list(theme_rows(items, ctx.query("themes/vote_disputes")))


@writes(tables.GROUP_EFFECTS)
def group_effects(ctx: Context) -> Output:
    if (attributes := ctx.read(votes.ANNOTATOR_ATTRIBUTES)).is_empty():
        raise NotApplicable("The annotators have no attributes. `annomap add --attribute COLUMN` reads them.")
    from annomap_assets.analysis.agreement.small_groups import withholding_small_groups
    from annomap_assets.analysis.annotators.group_effects import group_effects as find

    shared = ctx.query("themes/shared_votes")
    fewest = ctx.project.settings.analysis.min_group_annotators
    groups = withholding_small_groups(attributes, shared["annotator_id"], fewest)
    camps = ctx.read(ANNOTATOR_REPORTS).select("annotator_id", "camp")
    return find(shared, groups, camps)


@writes(tables.LABELLER_CONFUSIONS, tables.LABELLER_THEMES, tables.LABELLER_CHANGES, of=FINAL_LABELS)
def labeller_mistakes(ctx: Context) -> Outputs:
    if (marked := ctx.query("themes/marked_labels")).is_empty():
        raise NotApplicable(
            "No machine labelled an item that people did. Name one with `annomap add --machine`."
        )
    from annomap_assets.judging import mistakes

    return {
        tables.LABELLER_CONFUSIONS: mistakes.confusions(marked),
        tables.LABELLER_THEMES: list(mistakes.themes(marked, ctx.read(votes.ITEMS))),
        tables.LABELLER_CHANGES: mistakes.changes(marked),
    }


@writes(tables.PERIOD_PREVALENCES, of=LABELLER_RANKINGS)
def period_prevalences(ctx: Context) -> Output:
    from annomap_assets.judging.decisions.prevalence import over_time

    if (dates := ctx.read(votes.ITEM_DATES)).is_empty():
        raise NotApplicable("The items have no dates. `annomap add --date COLUMN` reads them.")
    corpus = judged_corpus(ctx)
    return list(over_time(corpus, answered_audit(ctx, corpus), best_labeller(ctx), dates))
