"""What has changed, what cleaning gained, and what more votes would."""

from collections.abc import Callable, Iterator
from functools import partial

from annomap_assets.report.findings.agreement import can_tell
from annomap_assets.report.findings.finding import Finding, Urgency, sentences
from annomap_assets.report.stored import Row, Stored, distinct, where
from annomap_assets.report.wording import (
    COEFFICIENTS,
    LEAD,
    called,
    counted,
    decimal,
    interval,
    listed,
    percent,
    points,
    side,
)
from annomap_assets.store.tables.operations import REFRESH_HISTORY
from annomap_assets.store.tables.progress import (
    CLEANING_SCORES,
    EXCLUSION_CHANGES,
    EXCLUSION_EFFECTS,
    ROUND_AGREEMENTS,
    VOTE_FORECASTS,
)

# A smaller gain in the share of right labels is within the forecast's own error.
LEAST_GAIN = 0.03
WAYS = {
    "majority": "the majority labels",
    "inferred": "the final labels",
    "soft": "all the votes",
    "without_hard": "all but the hard items",
    "ambiguous": "the ambiguous items alone",
    "easy": "the easy items alone",
}
_finding = partial(Finding, "progress")


def changes(stored: Stored, name: Callable[[str], str]) -> Iterator[Finding]:
    """The news since last time, which a reader wants first."""
    rounds = sorted(stored.rows(ROUND_AGREEMENTS), key=lambda row: -row["position"])
    if changed := [row for row in rounds if row["change"]]:
        yield _rounds(changed, name, has_names=stored.kind != "count")
    for file in stored.files(REFRESH_HISTORY):
        for warning in file.record.provenance.failed_checks.values():
            urgency = Urgency.BACKGROUND if changed else Urgency.ACT
            yield _finding("Agreement has fallen since the last refresh.", warning, "", urgency)
    if effects := {row["metric"]: row for row in stored.rows(EXCLUSION_EFFECTS)}:
        yield _exclusion(effects, stored.rows(EXCLUSION_CHANGES))
    for model in distinct(stored.rows(CLEANING_SCORES), "model"):
        yield _cleaning(model, stored.rows(CLEANING_SCORES, model=model))


def _rounds(changed: list[Row], name: Callable[[str], str], has_names: bool) -> Finding:
    """The latest round comes first."""
    overall = next(iter(where(changed, annotator_id=None)), None)
    latest = {row["annotator_id"]: row for row in reversed(changed) if row["annotator_id"] is not None}
    conclusion = f"The work of {counted(len(latest), 'annotator')} has changed over time."
    evidence, action = [], "Keep to the present way of working."
    if overall:
        conclusion = f"Agreement {overall['change']} in {called(overall['round'], 'round')}."
        evidence.append(
            f"It went from {decimal(overall['earlier_agreement'])} to {decimal(overall['agreement'])}, where 0 is "
            "guessing and 1 is perfect, and chance does not explain that."
        )
    for change, how in (("rose", "better"), ("fell", "worse")):
        if rows := where(list(latest.values()), change=change):
            who = listed([f'{name(row["annotator_id"])} (in "{row["round"]}")' for row in rows])
            evidence.append(f"Beside their colleagues on the same items, {who} got {how}.")
            action = "Read some of that work."
    if overall and where(changed, change="fell", round=overall["round"]) == [overall]:
        evidence += ["No annotator clearly fell behind the others then."] * has_names
        action = "Look for harder items, new annotators or new guidelines."
    return _finding(conclusion, sentences(*evidence), action)


def _exclusion(effects: dict[str, Row], changed: list[Row]) -> Finding:
    def lost(metric: str) -> int:
        return int(effects[metric]["before"] - effects[metric]["after"])

    evidence = []
    if (alpha := effects.get("alpha_ordinal") or effects.get("alpha_nominal")) and alpha["after"] is not None:
        evidence.append(
            f"Agreement ({COEFFICIENTS[alpha['metric']]}) is {decimal(alpha['after'])} without them, and "
            f"{decimal(alpha['before'])} with them."
        )
    evidence.append(f"The majority label changes on {counted(len(changed) - lost('items'), 'item')}.")
    if lost("items"):
        evidence.append(f"No vote is left on {counted(lost('items'), 'item')}.")
    return _finding(
        f"You have excluded {counted(lost('annotators'), 'annotator')}, with {counted(lost('votes'), 'vote')}.",
        sentences(*evidence),
        "To undo it, use `annomap add --include`.",
        Urgency.ALL_CLEAR,
    )


def outlook(stored: Stored) -> Iterator[Finding]:
    if not (curve := stored.rows(VOTE_FORECASTS)) or not can_tell(stored):
        return
    stop, of_scores = where(curve, is_worthwhile=True)[-1], stored.kind == "interval"
    gain = stop["expected_accuracy"] - curve[0]["expected_accuracy"]
    if gain >= LEAST_GAIN:
        mended = "scores that are close to what many would give" if of_scores else "labels that are right"
        yield Finding(
            "review",
            f"Roughly {counted(round(stop['votes'], 2 - len(str(stop['votes']))), 'more vote')} may be worth having.",
            f"They should add about {decimal(100 * gain, 0)} percentage points to the share of {mended}. That can "
            "be off by a few points.",
            f"Send out a part with {stored.typed('export', 'next-tasks', 'tasks.xlsx')}, and look again.",
            Urgency.BACKGROUND,
        )
    elif curve[0]["expected_accuracy"] > 1 - 3 * LEAST_GAIN and not of_scores:
        yield Finding(
            "review",
            "More votes would probably add little.",
            "They cannot mend a mistake that everyone shares.",
            "Spend the effort on reviews or on the guidelines.",
            Urgency.BACKGROUND,
        )


def _cleaning(model: str, rows: list[Row]) -> Finding:
    trusted = where(rows, metric="trusted_accuracy")
    rivals = [row for row in trusted or where(rows, metric="vote_accuracy") if row["difference"] is not None]
    helped = [row for row in rivals if side(row, "difference_") > 0]
    best = max(helped or rivals, key=lambda row: row["difference"])
    evidence = (
        f"Trained on {WAYS[best['trained_on']]}, it predicts {percent(best['value'])} of the held-out "
        f"{'trusted labels' if trusted else 'votes'}. That differs from training on the majority labels by "
        f"{points(best['difference'])} points{interval(best, points, 'difference_', LEAD)}."
    )
    evidence += f" That was the best of {len(rivals)} ways{', which flatters it a little' * bool(helped)}."
    conclusion = f"No way of cleaning made the model {model} clearly more accurate."
    action = "Do not count on a gain, unless one as large as the top of that interval would matter to you."
    if helped:
        conclusion, action = f"Cleaning helped the model {model}.", "Try it on your own model."
    return _finding(conclusion, evidence, action)
