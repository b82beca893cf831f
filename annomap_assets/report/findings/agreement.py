"""How far the annotators agree."""

from collections.abc import Iterator

import polars as pl

from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Row, Stored
from annomap_assets.report.wording import COEFFICIENTS, percent, side, spelled_out
from annomap_assets.store.tables.labels import AGREEMENT_COEFFICIENTS
from annomap_assets.store.tables.spans import SPAN_AGREEMENTS
from annomap_assets.store.tables.votes import ANNOTATIONS

# Krippendorff's bounds for firm and for tentative conclusions.
FIRM_ALPHA, TENTATIVE_ALPHA = 0.8, 0.667
SLIGHT_ALPHA, FEWEST_ITEMS = 0.2, 20


def headline_alpha(stored: Stored) -> Row | None:
    """The one that suits the scale."""
    if stored.kind == "spans":
        return stored.first(SPAN_AGREEMENTS, coefficient="alpha_unitized", label=None)
    ordinal = stored.first(AGREEMENT_COEFFICIENTS, coefficient="alpha_ordinal")
    other = "alpha_interval" if stored.kind == "interval" else "alpha_nominal"
    is_ordinal = ordinal and ordinal["value"] is not None
    return ordinal if is_ordinal else stored.first(AGREEMENT_COEFFICIENTS, coefficient=other)


def can_tell(stored: Stored) -> bool:
    """Unless the votes agree beyond chance, they cannot show which labels are wrong, or whom to trust."""
    alpha = headline_alpha(stored)
    return alpha is None or (side(alpha) > 0 and not _is_too_few(stored, alpha))


def _is_too_few(stored: Stored, alpha: Row) -> bool:
    if side(alpha) == 0:
        return alpha["ci_high"] is None or alpha["ci_high"] >= TENTATIVE_ALPHA
    if alpha["ci_low"] != alpha["ci_high"]:
        return False
    # Resampling a few items that are all alike gives an interval of no width.
    shared = stored.scan(ANNOTATIONS).group_by("item_id").len().filter(pl.col("len") > 1)
    return shared.collect(engine="streaming").height < FEWEST_ITEMS


def unmeasured(stored: Stored, alpha: Row) -> Finding | None:
    """What to say in place of a figure that would mean nothing."""
    cannot = "The votes cannot show which labels are wrong, or whom to trust."
    if alpha["value"] is None:
        return Finding(
            "agreement",
            "Agreement beyond chance cannot be measured.",
            f"{alpha['reason']} {cannot} Have a varied sample of the items labelled by several annotators.",
        )
    if _is_too_few(stored, alpha):
        return Finding(
            "agreement",
            "There are too few items to tell how well the annotators agree.",
            f"{cannot} Have more items labelled by several annotators.",
        )
    return None


def findings(stored: Stored) -> Iterator[Finding]:
    if not (alpha := headline_alpha(stored)):
        return
    rows = {row["coefficient"]: row for row in stored.rows(AGREEMENT_COEFFICIENTS)}
    if instead := unmeasured(stored, alpha):
        yield instead
        return
    how_well, advice = reading(alpha)
    yield Finding(
        "agreement",
        f"The annotators agree {how_well}.",
        f"Two votes on the same item match {percent(rows['raw_agreement']['value'])} of the time. On a scale where "
        f"guessing scores 0, perfect agreement 1 and the usual minimum is {TENTATIVE_ALPHA} "
        f"({COEFFICIENTS[alpha['coefficient']]}), they score {spelled_out(alpha)}. {advice}",
    )


def reading(alpha: Row) -> tuple[str, str]:
    if side(alpha) < 0:
        return "less often than chance", "Check that everyone reads the labels the same way round."
    if side(alpha) == 0:
        return "no better than chance, as far as these votes show", "Do not rely on these labels yet."
    if alpha["value"] >= FIRM_ALPHA and (alpha["ci_low"] or 0) < TENTATIVE_ALPHA:
        return "well so far", "That rests on few items. Have more labelled twice before you rely on it."
    if alpha["value"] >= FIRM_ALPHA:
        return "well", "The labels are consistent enough to use."
    if alpha["value"] >= TENTATIVE_ALPHA:
        return "fairly well", "Draw only tentative conclusions from the labels."
    if alpha["value"] < SLIGHT_ALPHA:
        return "very little", "See whether some annotators ignore the items, and then clarify the guidelines."
    return "only in part", "Clarify the guidelines, or use several votes for each item."
