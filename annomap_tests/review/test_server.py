"""What the page confirms is kept, and no other site can reach it."""

import errno
import json
import random
import threading
from contextlib import suppress

import polars as pl
import pytest
import requests

from annomap_assets.errors import AnnomapError
from annomap_assets.project import atomic
from annomap_assets.review.similar import SimilarTexts
from annomap_tests.analysis.scale_crowds import synthetic
from annomap_tests.review.support import desk_of, serving
from annomap_tests.support import small_project


@pytest.fixture
def desk(annomap):
    small_project(annomap)("run", "--asset", "review_queue")
    return desk_of(annomap)


def test_reviewers_who_differ_are_both_kept_and_the_item_returns_until_a_third_decides(annomap, desk):
    last = annomap.rows("select item_id from review_queue order by rank desc limit 1")[0]["item_id"]
    desk.decide(last, 0, "yes", "one", {})
    assert desk.view({})["progress"]["decided"] == 1
    desk.decide(last, 0, "no", "two", {})
    assert [each["isTied"] for each in desk.decided()] == [True, True]
    annomap("run", "--asset", "review_queue")
    again = desk_of(annomap)
    assert again.view({})["item"]["name"] == last
    again.decide(last, 0, "no", "three", {})
    annomap("run", "--asset", "review_queue")
    query = f"select label, source, verdict from final_labels where item_id = '{last}'"
    assert annomap.rows(query) == [{"label": "no", "source": "review", "verdict": "settled"}]
    assert len(annomap.rows("from reviews")) == 3


def test_filters_blind_mode_and_progress(annomap, desk):
    queue = annomap.rows("from review_queue order by rank")
    first = desk.view({"label": "yes", "search": "LOVELY"})
    assert first["item"]["name"] == next(
        row["item_id"] for row in queue if row["label"] == "yes" and int(row["item_id"][1:]) % 2
    )
    assert desk.view({"annotator": "nobody"})["matching"] == 0
    top, blind = queue[0], {"blind": "yes", "reviewer": "lead"}
    assert desk.view(blind)["item"]["parts"] == [{"isHidden": True}]
    desk.decide(top["item_id"], 0, {"yes": "no", "no": "yes"}[top["label"]], "lead", {})
    shown = desk.view(blind | {"item": top["item_id"]})
    assert len(shown["item"]["parts"][0]["given"]) == 4
    left = sum(row["probability_error"] for row in queue[1:])
    assert [shown["progress"][key] for key in ("decided", "changed", "remaining")] == [
        1,
        1,
        pytest.approx(left),
    ]
    annomap("run", "--asset", "review_queue")
    assert desk_of(annomap).view({})["progress"]["changed"] == 1


def test_the_latest_answer_counts_between_the_page_and_a_sheet(annomap, desk):
    def labels():
        page = desk_of(annomap)
        stored = dict(map(dict.values, annomap.rows("select item_id, label from reviews")))
        assert {row["name"]: row["answer"] for row in page.decided()} == stored
        return stored

    desk.decide("i0", 0, "yes", "lead", {})
    desk.decide("i1", 0, "yes", "lead", {})
    (annomap.folder / "later.csv").write_text("item_id,reviewed_label,reviewer\ni0,no,lead\ni2,no,lead\n")
    annomap("add", annomap.folder / "later.csv", "--name", "votes", "--reviewed")
    assert labels() == {"i0": "no", "i1": "yes", "i2": "no"}
    assert desk_of(annomap).decide("i2", 0, "yes", "lead", {})["answer"] == "no"
    assert labels() == {"i0": "no", "i1": "yes", "i2": "yes"}


def test_a_decision_means_nothing_under_another_cut(annomap):
    synthetic(30, 4, 3).write_csv(annomap.folder / "votes.csv")
    small_project(annomap, datasets=())("add", annomap.folder / "votes.csv", "--name", "votes", "--yes")
    desk_of(annomap).decide("0", 0, "1", "lead", {})
    annomap("add", "--name", "votes", "--cut", 2.5)
    desk = desk_of(annomap)
    assert desk.decided() == []
    desk.decide("1", 0, "1", "lead", {})
    assert [row["name"] for row in desk_of(annomap).decided()] == ["1"]


def test_no_tag_is_not_a_tag_called_none(annomap):
    rows = [
        (item, who, ["none;b", "b", "none"][(item + who // 2) % 3]) for item in range(12) for who in range(3)
    ]
    pl.DataFrame(rows, ["item", "annotator", "label"], orient="row").write_csv(annomap.folder / "votes.csv")
    small_project(annomap, datasets=())(
        "add", annomap.folder / "votes.csv", "--name", "votes", "--tags", "--yes"
    )
    desk = desk_of(annomap)
    desk.decide("0", 0, "[]", "lead", {})
    desk.decide("1", 0, '["b"]', "lead", {})
    assert {row["name"]: row["shown"] for row in desk_of(annomap).decided()} == {"0": "no tag", "1": "b"}


def test_similar_texts_share_their_rarer_words_in_any_script():
    similar = SimilarTexts()
    for at, text in enumerate(
        ["the soup was cold", "the bed was soft", "the staff was rude", "这家酒店的早餐很好"]
    ):
        similar.add(str(at), text)
    assert [similar.like(text) for text in ("The cold soup!", "早餐很好吃", "the end")] == [["0"], ["3"], []]


def test_a_full_disk_is_an_error_that_changes_nothing(desk, monkeypatch):
    desk.decide("i0", 0, "yes", "lead", {})
    before = desk.log.path.read_bytes()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(atomic, "flush_to_disk", full)
    with pytest.raises(AnnomapError, match="No space left"):
        desk.decide("i1", 0, "yes", "lead", {})
    assert (desk.log.path.read_bytes(), len(desk.decided())) == (before, 1)


def test_feedback_has_an_annotators_own_overruled_votes_and_no_other_name(annomap, desk, tmp_path):
    votes = pl.DataFrame(annomap.rows("from annotations"))
    item = votes.filter(pl.n_unique("label").over("item_id") > 1)["item_id"][0]
    desk.decide(item, 0, "yes", "lead", {"note": "<i>As a0 and a1 and lead say</i>", "cause": "guidelines"})
    annomap("export", "feedback", tmp_path / "pages")
    for who, label in votes.filter(item_id=item)["annotator_id", "label"].rows():
        page = (tmp_path / "pages" / f"{who}.html").read_text().split("</style>")[1]
        assert (f"Item {item}<" in page, "&lt;i&gt;As" in page) == (label == "no",) * 2
        assert [name for name in ("a0", "a1", "a2", "a3", "lead") if name in page] == [who]


def test_another_site_can_neither_read_nor_write_and_a_kill_loses_nothing(annomap, desk):
    confirmed = []

    def tab(reviewer):
        with suppress(requests.RequestException):
            for turn in range(500):
                item, answer = f"i{turn % 30}", random.Random(turn).choice(["yes", "no"])
                if server.decide(item, answer, reviewer, note=str(turn)).ok:
                    confirmed.append((reviewer, str(turn)))
                if len(confirmed) > 40:
                    server.process.kill()

    with serving(annomap) as server:
        for headers in (
            {"Host": "example.org"},
            {"Origin": "http://example.org"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert requests.get(f"{server.url}/api/view", headers=headers, timeout=60).status_code == 403
        for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Accept": "*/*"}):
            assert (
                server.post("decide", headers, item="i0", question=0, answer="yes", reviewer="x").status_code
                == 403
            )
        assert server.decide("i0", "perhaps").status_code == 409
        assert not desk.log.path.exists()
        tabs = [threading.Thread(target=tab, args=[name]) for name in ("one", "two")]
        for each in tabs:
            each.start()
        for each in tabs:
            each.join()
    kept = {(row["reviewer"], row["note"]) for row in map(json.loads, desk.log.path.read_text().splitlines())}
    assert len(confirmed) > 40
    assert kept >= set(confirmed)
    annomap("run", "--asset", "reviews")
    assert {row["annotator_id"] for row in annomap.rows("from reviews")} <= {"one", "two"}
    assert annomap.rows("from reviews")
