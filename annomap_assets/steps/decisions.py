"""What a team decides about its machine labellers."""

from collections.abc import Mapping

import polars as pl

from annomap_assets.errors import NotApplicable
from annomap_assets.ingest.messages import quote, quote_all
from annomap_assets.ingest.spelling import label_key
from annomap_assets.judging.audit import AuditSample
from annomap_assets.judging.audit_design import sample_of
from annomap_assets.judging.audit_files import AuditFiles
from annomap_assets.judging.decisions.corpus import LabelledCorpus, load_corpus
from annomap_assets.judging.loading import load_panel, without
from annomap_assets.judging.panel import Panel
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import Output, Outputs, writes
from annomap_assets.store.frames import frame_of
from annomap_assets.store.sql import Source
from annomap_assets.store.tables import decisions as tables
from annomap_assets.store.tables.judging import LEFT_OUT_ANNOTATORS
from annomap_assets.store.tables.votes import CLASSES, MACHINE_LABELS


def judged_sources(ctx: Context) -> Mapping[str, Source]:
    return without(ctx.read(LEFT_OUT_ANNOTATORS), ctx.sources())


def panel_to_judge(ctx: Context, sources: Mapping[str, Source]) -> Panel:
    if ctx.scan(MACHINE_LABELS).head(1).collect().is_empty():
        raise NotApplicable("There is no machine labeller to judge. Name one with `annomap add --machine`.")
    if (classes := ctx.read(CLASSES)).height < 2:
        raise NotApplicable("Every label is the same, so there is no error to measure.")
    if not (panel := load_panel(sources, classes)).coders:
        raise NotApplicable(
            "Every annotator either ignores the items or gives a machine's own labels, so nothing can judge the "
            "machines. Have careful people label a sample without seeing the machines' labels."
        )
    if not panel.machines:
        raise NotApplicable(
            "People and machines labelled different items. Have people label a sample of the machines'."
        )
    return panel


def judged_corpus(ctx: Context, sources: Mapping[str, Source] | None = None) -> LabelledCorpus:
    sources = sources or judged_sources(ctx)
    return load_corpus(panel_to_judge(ctx, sources), sources, ctx.read(CLASSES))


def answered_audit(ctx: Context, corpus: LabelledCorpus) -> AuditSample | None:
    """None until enough of it is answered to speak for the voted items."""
    sample = sample_of(corpus.panel, AuditFiles(ctx.project, ctx.dataset_name).frame(ctx.sources()))
    return sample if isinstance(sample, AuditSample) and sample.covers_the_items else None


def best_labeller(ctx: Context) -> str:
    return str(ctx.read(tables.LABELLER_RANKINGS).filter(rank=1)["labeller"].min())


def _goal(ctx: Context, corpus: LabelledCorpus) -> tuple[str, str] | None:
    """The metric and the class that the user ranks by. A tag's own dataset calls it "present"."""
    from annomap_assets.questions.tags import PRESENCE

    settings = ctx.project.settings.judging
    if (name := settings.important_class) is None:
        return None
    if label_key(name) == label_key(ctx.dataset.present or ""):
        name = PRESENCE[True]
    if label := next((each for each in corpus.panel.classes if label_key(each) == label_key(name)), None):
        return settings.rank_by, label
    ctx.warn(
        f"The important class {quote(name)} is not one of {quote_all(corpus.panel.classes)}, so the machines are "
        "ranked on all the classes here. If it is misspelt, correct `important_class` under [judging] in annomap.toml."
    )
    return None


@writes(
    tables.LABELLER_RANKINGS,
    tables.LABELLER_PAIRS,
    tables.LABELLER_TRADE_OFFS,
    tables.LABELLER_WEAKNESSES,
    of=LEFT_OUT_ANNOTATORS,
)
def labeller_rankings(ctx: Context) -> Outputs:
    from annomap_assets.judging.decisions import ranking
    from annomap_assets.judging.decisions.scoring import Goal, scored_labellers

    corpus = judged_corpus(ctx)
    reference, labellers = scored_labellers(corpus, answered_audit(ctx, corpus))
    if unchecked := sorted(set(ctx.read(MACHINE_LABELS)["labeller"]) - set(corpus.machines)):
        ctx.warn(
            f"People labelled none of the items of {quote_all(unchecked)}, so nothing here uses those labels. Have "
            "people label a sample of them."
        )
    goal = Goal(*named) if (named := _goal(ctx, corpus)) else Goal.usual(corpus)
    ranked = frame_of(tables.LABELLER_RANKINGS, ranking.rankings(labellers, goal))
    if not ranked["rank"].count():
        raise NotApplicable(
            "No machine labelled two of the items that people did. Have people label a sample."
        )
    return {
        tables.LABELLER_RANKINGS: ranked.with_columns(reference=pl.lit(reference)),
        tables.LABELLER_PAIRS: list(ranking.pairs(labellers, reference, goal)),
        tables.LABELLER_TRADE_OFFS: list(ranking.trade_offs(labellers)),
        tables.LABELLER_WEAKNESSES: list(ranking.weaknesses(labellers)),
    }


@writes(tables.REPLACEMENT_TESTS, of=LEFT_OUT_ANNOTATORS)
def replacement_tests(ctx: Context) -> Output:
    from annomap_assets.judging.decisions import replacement

    everyone = judged_corpus(ctx, ctx.sources()) if ctx.read(LEFT_OUT_ANNOTATORS).height else None
    return list(replacement.replacement_tests(judged_corpus(ctx), everyone))


@writes(tables.PREVALENCES, of=tables.LABELLER_RANKINGS)
def prevalences(ctx: Context) -> Output:
    from annomap_assets.judging.decisions import prevalence, sampling_check

    corpus, best = judged_corpus(ctx), best_labeller(ctx)
    audit, warning = answered_audit(ctx, corpus), sampling_check.sampling_warning(corpus)
    if warning:
        ctx.warn(warning)
    rows = frame_of(tables.PREVALENCES, prevalence.prevalences(corpus, audit, best))
    return rows.with_columns(is_audited=audit is not None, warning=pl.lit(warning, pl.String))


@writes(tables.ROUTING_THRESHOLDS, tables.ROUTED_ITEMS, of=LEFT_OUT_ANNOTATORS)
def routing_thresholds(ctx: Context) -> Outputs:
    from annomap_assets.judging.decisions import routing, sampling_check

    corpus, settings = judged_corpus(ctx), ctx.project.settings.judging
    thresholds, items = routing.route(corpus, settings.error_rate, settings.tolerance)
    warning = pl.lit(sampling_check.sampling_warning(corpus), pl.String)
    rows = frame_of(tables.ROUTING_THRESHOLDS, thresholds).with_columns(warning=warning)
    return {tables.ROUTING_THRESHOLDS: rows, tables.ROUTED_ITEMS: items}


@writes(tables.GOLD_DOUBTS, of=LEFT_OUT_ANNOTATORS)
def gold_doubts(ctx: Context) -> Output:
    from annomap_assets.judging.decisions.gold_doubts import gold_doubts as find

    corpus = judged_corpus(ctx)
    return find(corpus, answered_audit(ctx, corpus), ctx.project.settings.judging.tolerance)
