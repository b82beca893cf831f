"""A dataset card in the Hugging Face Hub's form, with a methods paragraph for each question."""

import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import yaml

from annomap_assets.library.exports.request import Export
from annomap_assets.project.atomic import write_text
from annomap_assets.project.studies import Member
from annomap_assets.report import wording
from annomap_assets.report.stored import Row
from annomap_assets.store.tables.consensus import ACCUSING_VERDICTS

CARD_TABLES = ["final_labels", "agreement_coefficients", "inference_scores", "rater_scales", "tag_agreements"]
# The notes from reading that account for rows of the files which are not among the votes.
_LEFT_OUT = {
    "duplicate": "repeats of a vote",
    "superseded": "votes that the same annotator later replaced",
    "blank_label": "rows with no label",
    "missing_value": "answers marked as missing",
    "missing_code": "codes for a missing answer",
    "unfilled_form": "forms that were not filled in",
    "skipped": "skipped tasks",
    "draft": "drafts",
    "rejected": "rejected answers",
    "control_task": "answers to control tasks",
    "automatic": "automatic scores",
    "preview": "previews of the survey",
    "not_selected": "rows outside the chosen subset",
    "item_without_votes": "items with no vote",
    "unlabelled_text": "texts with no vote yet",
    "machine_only_item": "items that only machines labelled",
}
_SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M")


def dataset_card(export: Export) -> None:
    name = export.one_name()
    questions = [_question(export, each) for each in export.project.settings.datasets_in(name)]
    items = max(each["items"] for each in questions)
    units = {"token" if each["spans"] else "text" for each in questions if each["texts"]}
    front = {
        "pretty_name": name,
        "task_categories": [f"{unit}-classification" for unit in sorted(units)],
        "size_categories": [_SIZES[min(max(len(str(items)) - 3, 0), len(_SIZES) - 1)]],
        "tags": ["annomap"],
    }
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    forms = ("counted", "decimal", "listed", "percent", "spelled_out", "whole")
    environment.filters |= {form: getattr(wording, form) for form in forms} | {"text": _text}
    environment.globals["percent"] = wording.percent
    card = environment.get_template("card.md").render(
        name=name, questions=questions, version=version("annomap")
    )
    # The template has a line for each sentence. Tables and lists keep theirs.
    card = re.sub(r"(?<=[^\n|])\n(?=[^\n|#-])", " ", card)
    header = yaml.safe_dump({key: value for key, value in front.items() if value}, sort_keys=False)
    write_text(export.path, f"---\n{header}---\n\n{card}\n")
    export.say("Fill in what is marked [More Information Needed]: only you can know it.")


def _question(export: Export, dataset: str) -> dict[str, Any]:
    def rows(table: str) -> list[Row]:
        return export.table(table, dataset).to_dicts()

    export.require("final_labels", dataset)
    settings = export.project.settings.datasets[dataset]
    coefficients = {row["coefficient"]: row for row in rows("agreement_coefficients")}
    spans = export.frame("span_labels", dataset=dataset).to_dicts()
    coefficients |= {row["coefficient"]: row for row in rows("span_agreements") if row["label"] is None}
    alpha = export.question(dataset).alpha
    sets = export.table("tag_agreements", settings.question_name if isinstance(settings, Member) else dataset)
    notes = {row["kind"]: row["count"] for row in rows("ingest_notes")}
    shares = export.frame("card_shares", dataset=dataset).to_dicts()
    return {
        **export.frame("card", dataset=dataset, accusing=list(ACCUSING_VERDICTS)).row(0, named=True),
        "name": settings.title if isinstance(settings, Member) else dataset,
        "sets": next((row for row in sets.to_dicts() if row["coefficient"] == "alpha_masi"), None),
        "can_tell": alpha in coefficients and wording.side(coefficients[alpha]) > 0,
        "settings": settings,
        "reviewer_accuracy": export.project.settings.consensus.reviewer_accuracy,
        "alpha": coefficients.get(alpha, {"value": None, "reason": "No text with a span was seen twice."}),
        "spans": spans if settings.spans else [],
        "f1": {name: coefficients.get(f"f1_{name}") for name in ("exact", "overlap")},
        "alpha_name": wording.COEFFICIENTS[alpha],
        "raw": coefficients.get("raw_agreement"),
        "left_out": [f"{words} ({notes[kind]:,})" for kind, words in _LEFT_OUT.items() if notes.get(kind)],
        "classes": [] if settings.interval or settings.spans else shares,
        "checked": {row["method"]: row for row in rows("inference_scores") if row["metric"] == "accuracy"},
        "camps": [f"{row['annotators']:,}" for row in rows("camps")],
    }


def _text(words: object) -> str:
    """Users' words, with nothing left that Markdown or HTML would act on."""
    return re.sub(r"[\\`*\[\]<>|&$~#!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(words).split()))
