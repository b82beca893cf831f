"""What a page holds, and what it must not."""

import re
import shutil
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from annomap_assets.report import view
from annomap_tests.support import Annomap, small_project, write_votes

MARKUP = "</script><img src=x onerror=alert(1)><b id=planted>{{ 7 * 7 }}</b>"


def test_markup_in_a_text_label_topic_name_or_description_stays_text(annomap, tiny_encoder, visit):
    small_project(annomap, tiny_encoder, datasets=())
    path = write_votes(annomap.folder / "votes.csv")
    marked = pl.read_csv(path).with_columns(topic=pl.lit("t")).select(pl.all() + MARKUP)
    marked.write_csv(path)
    annomap("add", path, "--name", "votes", "--topic", "topic")
    settings = annomap.folder / "annomap.toml"
    heading = "[datasets.votes]\n"
    settings.write_text(settings.read_text().replace(heading, f"{heading}description = '{MARKUP}'\n"))
    annomap("run")
    annomap("report", "--real-names")
    page = visit(annomap.folder / "reports" / "real-names" / "votes.html")
    page.locator("#list .entry").last.click()
    for place in ("header", "#item", "#list"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    assert page.locator("#planted, img[src=x]").count() == 0


def test_annotators_are_named_and_texts_shown_only_as_asked(annomap):
    small_project(annomap, datasets=())
    path = write_votes(annomap.folder / "votes.csv")
    pl.read_csv(path).with_columns(annotator="coder-" + pl.col("annotator")).write_csv(path)
    annomap("add", path, "--name", "votes")
    annomap("run")
    annomap("report", "--real-names", "--no-texts")
    usual, other = (
        (annomap.folder / "reports" / name).read_text()
        for name in ("votes.html", "real-names-no-texts/votes.html")
    )
    assert ("coder-a0" in usual, "lovely" in usual) == (False, True)
    assert ("coder-a0" in other, "lovely" in other) == (True, False)


def test_a_page_too_large_says_that_it_shows_a_sample(annomap, tiny_encoder, visit, monkeypatch):
    monkeypatch.setattr(view, "PAGE_BYTES", 3000)
    monkeypatch.setattr(view, "QUEUE_HEAD", 5)
    small_project(annomap, tiny_encoder)("run")
    page = visit(annomap.folder / "reports" / "votes.html")
    expect(page.locator("#hint")).to_contain_text("over the density of 30 items")
    assert 5 <= int(page.inner_text("#count").split()[0]) < 30


def test_every_listed_figure_is_a_file(demo_project):
    figures = [
        demo_project.folder / row["path"] for row in demo_project.rows("from report where format = 'svg'")
    ]
    assert len(figures) > 10
    assert all(figure.read_text().startswith("<svg") for figure in figures)


@pytest.mark.parametrize(("format_", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_figures_for_papers(annomap, format_, start):
    annomap.configure(f'[analysis]\nencoder = "none"\n[report]\nfigures = ["{format_}"]\n[models]')
    annomap("add", write_votes(annomap.folder / "votes.csv"), "--name", "votes")
    annomap("run")
    figures = list((annomap.folder / "reports" / "figures" / "votes").iterdir())
    assert {figure.read_bytes()[:4] for figure in figures} == {start}


def test_an_untrained_page_searches_whole_texts_as_people_type_and_introduces_no_absent_figure(
    annomap, visit
):
    texts = ["Un café", "It’s fine", "İSTANBUL", "Straße", "word " * 2000 + "zebra", "y" * 60_000 + " quagga"]
    rows = [(f"i{item}", text, who, "ab"[item % 2]) for item, text in enumerate(texts) for who in "pq"]
    pl.DataFrame(rows, ["item", "text", "annotator", "label"], orient="row").write_csv(
        annomap.folder / "v.csv"
    )
    small_project(annomap, datasets=())("add", annomap.folder / "v.csv", "--name", "votes")
    annomap("run")
    page = visit(annomap.folder / "reports" / "votes.html")
    for query, text in zip(["cafe", "it's", "istanbul", "strasse", "zebra", "quagga"], texts, strict=True):
        page.fill("#search", query)
        expect(page.locator("#list .entry")).to_contain_text([text[-5:]])
        expect(page.locator("#count")).to_contain_text("1 of 6")
    page.click("#list .entry")
    expect(page.locator("#item")).to_contain_text("10,007 characters are left out")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.locator("#item blockquote").bounding_box()["height"] < 300
    page.get_by_role("button", name="Show the whole text").click()
    assert page.locator("#item blockquote").evaluate("(each) => each.scrollHeight == each.clientHeight")
    sections = [each.get_attribute("id") for each in page.locator("main > section").all()]
    assert sections == ["findings", "items", "agreement", "review", "annotators", "about"]


def test_a_copy_without_texts_has_no_word_of_a_theme(demo_project, tmp_path):
    copy = Annomap(shutil.copytree(demo_project.folder, tmp_path / "copy", symlinks=True))
    word = copy.rows("from disagreement_themes order by rank")[0]["word"]
    page = Path(copy("report", "--no-texts").splitlines()[-1]).read_text()
    assert "What people disagree about" in page
    assert not re.search(rf"\b{word}\b", page)
