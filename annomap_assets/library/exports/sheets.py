"""Work to hand out: items to review, to talk over, or to vote on."""

import json
import shlex
from xml.sax.saxutils import quoteattr

import polars as pl

from annomap_assets.errors import AnnomapError
from annomap_assets.ingest.blinding import code_of
from annomap_assets.ingest.cleaning.reviews import BOTH_FAIR, UNUSABLE
from annomap_assets.library.exports.request import Export
from annomap_assets.library.exports.review_rows import queue_rows, review_rows
from annomap_assets.library.exports.spans import with_predictions
from annomap_assets.library.exports.task_sheet import can_be_read_back, own_sheet
from annomap_assets.project.atomic import write_text
from annomap_assets.report.wording import counted
from annomap_assets.store.sheets import as_csv_cells, write_sheet
from annomap_assets.store.tables.votes import CAUSES


def review_sheet(export: Export) -> None:
    sheet, asked, members = _blinded(export, review_rows(export)), _asked(export), export.members()
    choices = {
        column: [*export.classes(name), BOTH_FAIR, UNUSABLE]
        for column, name in asked.items()
        if export.question(name).answers_with_a_class
    }
    write_sheet(sheet, export.path, choices | {"cause": CAUSES})
    for hint in filter(None, dict.fromkeys(export.question(name).how_to_review for name in asked.values())):
        export.say(hint)
    columns = 'the "reviewed" columns that you can judge' if members else "reviewed_label"
    export.say(f"Fill in {columns}, and reviewer, cause and note if you like. Then add the sheet back with:")
    export.say(f"  {_adding_back(export, str(export.path))}")
    export.say(
        "The likeliest mistakes come first. For the items that need clearer guidelines, export guideline-sheet."
    )


def guideline_sheet(export: Export) -> None:
    datasets = export.project.settings.datasets_in(export.one_name())
    rows = pl.concat(
        queue_rows(export, each, export.top, "honest disagreement").with_columns(dataset=pl.lit(each))
        for each in datasets
    )
    write_sheet(
        rows.select(*["dataset"] * (len(datasets) > 1), "item_id", "text", "votes", "reason"), export.path
    )


def label_studio(export: Export) -> None:
    members, asked = export.members(), _asked(export)
    choices, controls = {}, [f'<Text name="reason" value="${"check" if members else "reason"}"/>']
    for at, (column, dataset) in enumerate(asked.items()):
        control, labels = export.question(dataset).control(
            column, key := f"choices{at or ''}", export.classes(dataset)
        )
        if labels:
            choices[key] = [{"value": label} for label in labels]
            controls += [f"<Header value={quoteattr(column)}/>"] if members else []
        controls.append(control)
    rows = _blinded(export, review_rows(export)).drop(*asked, "reviewer", "cause", "note")
    rows = rows.with_columns(pl.col("text").fill_null(pl.col("item_id")))
    tasks = with_predictions(export, [{"data": row | choices} for row in rows.to_dicts()], asked)
    write_text(export.path, json.dumps(tasks, ensure_ascii=False, indent=1))
    interface = "\n  ".join(["<View>", '<Text name="text" value="$text"/>', *controls]) + "\n</View>"
    export.say(f"Import it into a Label Studio project with this labelling interface:\n{interface}")
    export.say(f"Then add Label Studio's JSON export back with:\n  {_adding_back(export, 'EXPORT.json')}")


def next_tasks(export: Export) -> None:
    tasks, dataset, settings = export.next_tasks(), export.one_dataset(), export.project.settings
    if export.path.suffix.lower() == ".json":
        write_text(
            export.path, json.dumps([{"data": row} for row in tasks.to_dicts()], ensure_ascii=False, indent=1)
        )
    elif can_be_read_back(settings, dataset):
        sheet = own_sheet(tasks, settings.datasets[dataset], export.table("pairs", dataset))
        ids = sheet.to_series().to_frame()
        if export.path.suffix.lower() == ".csv" and not as_csv_cells(ids).equals(ids):
            raise AnnomapError(
                f'Some values of "{ids.columns[0]}" start like a formula, so a CSV file would change them and '
                "their votes would go to other items.\nWrite .xlsx instead."
            )
        write_sheet(sheet, export.path)
        if tasks.height:
            export.say("Have the labels filled in, and put the sheet among the dataset's files.")
    else:
        write_sheet(tasks, export.path)
        export.say(
            "Collect these votes as you did the others. The sheet is only a list of the items: "
            "it would not be read rightly among the dataset's files."
        )
    if tasks.is_empty():
        export.say(f"No item needs another vote: {export.question(dataset).why_no_more_votes}.")
        return
    export.say(f"One more vote would help on {counted(tasks.height, 'item')}.")
    if (unassigned := tasks["annotator"].null_count()) and export.question(dataset).knows_annotators:
        export.say(f"Every suitable annotator has seen {unassigned:,} of them, so those need someone new.")


def _asked(export: Export) -> dict[str, str]:
    """Each column that a reviewer fills in, and a dataset that it is for."""
    asked = {each.review_column: name for name, each in export.members().items()}
    return asked or {"reviewed_label": export.one_dataset()}


def _blinded(export: Export, sheet: pl.DataFrame) -> pl.DataFrame:
    """An id that is shown with several pairs of systems has their names in it."""
    datasets = export.project.settings.datasets_in(export.one_name())
    pairs = pl.concat(export.table("pairs", each) for each in datasets).join(sheet, on="item_id", how="semi")
    telling = pairs.filter(pl.col("item_id") != pl.col("given_id"))["item_id"]
    return sheet.with_columns(pl.col("item_id").replace({each: code_of(each) for each in telling}))


def _adding_back(export: Export, file: str) -> str:
    name = export.project.settings.names_of(next(iter(export.members()), export.one_name()))[0]
    return shlex.join(["annomap", "add", file, "--name", name, "--reviewed"])
