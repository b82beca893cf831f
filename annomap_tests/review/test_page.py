"""From one command to a downloaded dataset, by keyboard alone."""

import io
import json
import zipfile

import polars as pl
from playwright.sync_api import expect

from annomap_tests.review.support import serving
from annomap_tests.support import small_project, write_votes


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def opened(page, server):
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(server.url)
    expect(page.locator("blockquote")).to_be_visible()
    return faults


def downloaded(page):
    press(page, "Control+Enter")
    with page.expect_download(timeout=120_000) as download:
        page.keyboard.press("Enter")
    return download.value.path().read_bytes()


def test_classes_with_a_note_an_undo_and_both_outcomes(annomap, page):
    path = write_votes(annomap.folder / "votes.csv")
    path.write_text(path.read_text().replace("the room", "<img src=x onerror=alert(1)>"))
    small_project(annomap, datasets=())("add", path, "--name", "votes")
    with serving(annomap) as server:
        faults = opened(page, server)
        order = [row["item_id"] for row in annomap.rows("from review_queue order by rank")]
        expect(page.locator("blockquote")).to_contain_text("<img src=x")
        press(page, ";")
        page.keyboard.type("1 = <b>no</b>")
        press(page, "Tab", "ArrowDown", "Escape", "1", "1", "Backspace", "2", "ArrowRight", "=", "Delete")
        page.reload()
        expect(page.locator("#main")).to_contain_text(f"Item {order[5]}")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#main")).to_contain_text(f"Item {order[4]}")
        expect(page.locator("#progress")).to_contain_text("4 of 30 items")
        rows = pl.read_csv(downloaded(page))
        server.process.kill()
        server.process.wait()
        page.keyboard.press("Backspace")
        expect(page.get_by_role("alert")).to_contain_text("not confirmed")
    found = {item: rest for item, *rest in rows["item_id", "label_text", "source", "verdict"].rows()}
    assert [found[item] for item in order[:2]] == [["no", "review", "settled"], ["yes", "review", "settled"]]
    assert (found[order[2]][1], found[order[3]][2], order[4] in found) == (
        "votes",
        "honest disagreement",
        False,
    )
    assert annomap.rows("select cause, note from reviews where note is not null") == [
        {"cause": "slip", "note": "1 = <b>no</b>"}
    ]
    assert not faults


def test_a_studys_scale_slider_and_tags_side_by_side(annomap, page):
    rows = [
        {"id": item, "text": f"text {item}", "annotator": f"a{who}", "stars": 1 + (item + who // 2) % 5}
        | {
            "warmth": (item * 37) % 90 + who * 3,
            "topics": [["food"], ["food", "price"], ["room"]][(item + who // 2) % 3],
        }
        for item in range(20)
        for who in range(3)
    ]
    pl.DataFrame(rows).write_ndjson(annomap.folder / "votes.jsonl")
    questions = [word for name in ("stars", "warmth", "topics") for word in ("--question", name)]
    small_project(annomap, datasets=())("add", annomap.folder / "votes.jsonl", "--name", "s", *questions)
    with serving(annomap) as server:
        faults, item = opened(page, server), server.get("view")["item"]
        press(page, "4", "-", "2", ".", "5", "Enter", "3", "Enter")
        expect(page.locator("#progress")).to_contain_text("1 of 20 items")
        archive = zipfile.ZipFile(io.BytesIO(downloaded(page)))
    labels = {
        name: pl.read_csv(archive.read(f"s.{name}.csv"), infer_schema=False).filter(source="review")
        for name in ("stars", "warmth", "topics")
    }
    tags = set(json.loads(item["parts"][2]["label"])) ^ {"room"}
    assert {name: rows["item_id", "label_text"].rows() for name, rows in labels.items()} == {
        name: [(item["name"], label)]
        for name, label in (("stars", "4"), ("warmth", "-2.5"), ("topics", "; ".join(sorted(tags)) or "none"))
    }
    assert not faults


def test_spans_are_rejected_relabelled_moved_and_added_after_an_emoji(annomap, page):
    text = "😀 Acme Tools opened in Lyon last spring"
    marks = [[(2, 6, "ORG"), (23, 27, "LOC")], [(2, 6, "ORG"), (23, 27, "LOC"), (33, 39, "LOC")]]
    rows = [
        {"item": item, "text": text, "annotator": f"a{who}"}
        | {"spans": [dict(zip(("start", "end", "label"), span, strict=True)) for span in marks[who > 0]]}
        for item in range(3)
        for who in range(3)
    ]
    pl.DataFrame(rows).write_ndjson(annomap.folder / "votes.jsonl")
    small_project(annomap, datasets=())(
        "add", annomap.folder / "votes.jsonl", "--name", "s", "--spans", "--yes"
    )
    with serving(annomap) as server:
        faults = opened(page, server)
        expect(page.locator(".aligned tr")).to_have_count(4)
        press(page, "}", ".", "2", ".", "1", "Space", "+")
        page.keyboard.type("last")
        press(page, "Enter", "Enter")
        expect(page.locator("#progress")).to_contain_text("1 of 3 items decided, and 1 label changed")
        assert pl.read_csv(downloaded(page)).filter(source="review").height
    assert [
        tuple(row.values())
        for row in annomap.rows(
            "select text, label from final_spans where source = 'review' order by start_char"
        )
    ] == [
        ("Acme Tools", "ORG"),
        ("Lyon", "ORG"),
        ("last", "LOC"),
    ]
    assert not faults
