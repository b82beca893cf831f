"""The same random votes, written in every general shape, are read back as the same table."""

import gzip
import json
import shutil
import zipfile

import numpy as np
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annomap_tests.ingest.support import delimited, json_lines

HEADER = ["id", "annotator", "label"]


@st.composite
def studies(draw):
    """Votes by item and annotator. Two annotators always overlap and differ somewhere, as in any real study."""
    items = draw(
        st.sampled_from(
            [["q7", "q2", "q10", "q4", "q5", "q6"], ["101", "007", "7", "55", "1.10", "90"], list("uvwxéz")]
        )
    )
    items = draw(st.permutations(items))[: draw(st.integers(3, 6))]
    people = draw(
        st.sampled_from([["ann", "bob", "cy", "di"], ["W9", "W10", "X y", "é"], ["31", "12", "40", "77"]])
    )
    people = people[: draw(st.integers(2, 4))]
    classes = draw(st.sampled_from([["pos", "neg"], ["1", "2", "3"], ["yes", "no", "it's unclear"]]))
    labels = st.sampled_from(classes)
    votes = {
        (item, who): draw(labels)
        for item in items
        for who in people
        if who in people[:2] or draw(st.booleans())
    }
    votes |= {(items[0], people[0]): classes[0], (items[0], people[1]): classes[1]}
    votes |= {(items[1], who): classes[at % 2] for at, who in enumerate(people, 1)}
    return Study(items, people, classes, votes)


class Study:
    def __init__(self, items, people, classes, votes):
        self.items, self.people, self.classes, self.votes = items, people, classes, votes
        self.rows = [
            [item, who, votes[item, who]] for item in items for who in people if (item, who) in votes
        ]

    def of_item(self, item):
        return {who: label for each, who, label in self.rows if each == item}

    def of_person(self, who):
        return {item: label for item, each, label in self.rows if each == who}


def csv_of(files, rows):
    return files.write("in/v.csv", delimited(rows))


def true_or_false_columns(files, study):
    rows = [[item, who, *(str(label == each) for each in study.classes)] for item, who, label in study.rows]
    csv_of(files, [["id", "annotator", *study.classes], *rows])


def filled_columns(files, study):
    rows = [
        [item, who, *(each * (label == each) for each in study.classes)] for item, who, label in study.rows
    ]
    csv_of(files, [["id", "annotator", *(f"mood.{each}" for each in study.classes)], *rows])


def ticked_columns(files, study):
    rows = [[item, who, *(int(label == each) for each in study.classes)] for item, who, label in study.rows]
    csv_of(files, [["id", "annotator", *(f"mood_{each}" for each in study.classes)], *rows])


def annotator_rows(files, study):
    csv_of(
        files,
        [
            ["rater", *study.items],
            *([who, *map(study.of_person(who).get, study.items)] for who in study.people),
        ],
    )
    return {"rows": "annotators"}


def item_rows(files, study):
    csv_of(
        files,
        [
            ["id", *study.people],
            *([item, *map(study.of_item(item).get, study.people)] for item in study.items),
        ],
    )
    return {"rows": "items"}


def item_slots(files, study):
    rows = []
    for who in study.people:
        cells = [cell for pair in study.of_person(who).items() for cell in pair] + [""] * 4
        rows += [[who, *cells[at : at + 4]] for at in range(0, len(cells) - 4, 4)]
    csv_of(files, [["worker", "item_1", "label_1", "item_2", "label_2"], *rows])


def vote_slots(files, study):
    header = [f"{role}{slot}" for slot in range(len(study.people)) for role in ("worker", "label")]
    rows = [
        [item, *(cell for pair in study.of_item(item).items() for cell in pair), *[""] * 8]
        for item in study.items
    ]
    csv_of(files, [["id", *header], *(row[: len(header) + 1] for row in rows)])


def mapping_by_annotator(files, study):
    files.write("in/v.json", {who: study.of_person(who) for who in study.people})
    return {"rows": "annotators"}


def mapping_by_item(files, study):
    files.write("in/v.json", {item: study.of_item(item) for item in study.items})
    return {"rows": "items"}


def mapping_of_objects(files, study):
    files.write(
        "in/v.json",
        {
            who: {item: {"answer": label, "seconds": 4} for item, label in study.of_person(who).items()}
            for who in study.people
        },
    )
    return {"rows": "annotators"}


def object_as_the_label(files, study):
    csv_of(
        files,
        [
            HEADER,
            *([item, who, json.dumps({"why": "So", "label": label})] for item, who, label in study.rows),
        ],
    )


def mapping_per_file(files, study):
    for who in study.people:
        files.write(f"in/{who}.json", study.of_person(who))


def lists_written_by(write):
    def shape(files, study):
        rows = [
            [item, write(list(study.of_item(item))), write(list(study.of_item(item).values()))]
            for item in study.items
        ]
        csv_of(files, [["id", "annotators", "labels"], *rows])

    return shape


def objects_in_a_cell(files, study):
    rows = [
        [item, json.dumps([{"rater": who, "label": label} for who, label in study.of_item(item).items()])]
        for item in study.items
    ]
    csv_of(files, [["id", "votes"], *rows])


def mapping_in_a_cell(files, study):
    csv_of(files, [["id", "labels"], *([item, study.of_item(item)] for item in study.items)])


def files_named(pattern):
    def shape(files, study):
        for who in study.people:
            votes = list(study.of_person(who).items())
            for batch, part in enumerate((votes[:2], votes[2:]), 1):
                if part:
                    files.write(pattern.format(who=who, batch=batch), delimited([["id", "label"], *part]))

    return shape


def merged_cells(files, study):
    (files.folder / "in").mkdir()
    with xlsxwriter.Workbook(files.folder / "in/v.xlsx") as workbook:
        sheet, top = workbook.add_worksheet(), 3
        sheet.merge_range(0, 2, 0, 4, "Round 1")
        sheet.write_row(2, 2, HEADER)
        for item in study.items:
            sheet.merge_range(top, 2, top + len(study.of_item(item)) - 1, 2, item)
            for vote in study.of_item(item).items():
                sheet.write_row(top, 3, vote)
                top += 1


def gzipped(files, study):
    files.write(
        "in/v.jsonl.gz",
        gzip.compress(json_lines(*(dict(zip(HEADER, row, strict=True)) for row in study.rows)).encode()),
    )


def zipped(files, study):
    (files.folder / "in").mkdir()
    with zipfile.ZipFile(files.folder / "in/v.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/export/._ann.csv", "junk")
        archive.writestr("export/README.md", "Our labels")
        for who in study.people:
            archive.writestr(f"export/{who}.csv", delimited([["id", "label"], *study.of_person(who).items()]))


def among_other_questions(files, study):
    rows = [[*row[:2], *answer] for row in study.rows for answer in ([row[2], "Mood"], ["other", "length"])]
    csv_of(files, [[*HEADER, "criterion"], *rows])
    return {"where": "criterion=mood"}


def pandas_split(files, study):
    files.write("in/v.json", {"columns": HEADER, "index": list(range(len(study.rows))), "data": study.rows})


def no_header(files, study):
    csv_of(files, study.rows)
    return {"no_header": True, "item": "column 1", "annotator": "column 2", "label": "column 3"}


SHAPES = {
    shape.__name__: shape
    for shape in (
        *(
            true_or_false_columns,
            filled_columns,
            ticked_columns,
            annotator_rows,
            item_rows,
            item_slots,
            vote_slots,
        ),
        *(mapping_by_annotator, mapping_by_item, mapping_per_file, objects_in_a_cell, mapping_in_a_cell),
        *(mapping_of_objects, object_as_the_label),
        *(merged_cells, gzipped, zipped, among_other_questions, pandas_split, no_header),
    )
} | {
    "json_lists": lists_written_by(json.dumps),
    "python_lists": lists_written_by(repr),
    "numpy_arrays": lists_written_by(lambda values: np.array2string(np.array(values), max_line_width=12)),
    "joined_lists": lists_written_by(";".join),
    "folder_per_annotator": files_named("in/{who}/batch{batch}.csv"),
    "folder_per_batch": files_named("in/week {batch}/{who}.csv"),
    "annotator_and_batch_in_the_name": files_named("in/{who}_part{batch}.csv"),
}


@pytest.mark.parametrize("shape", SHAPES)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=8)
@given(study=studies())
def test_the_shape_changes_nothing(files, shape, study):
    shutil.rmtree(files.folder / "in", ignore_errors=True)
    options = SHAPES[shape](files, study) or {}
    assert files.read(files="in", **options).votes == sorted(map(tuple, study.rows))
