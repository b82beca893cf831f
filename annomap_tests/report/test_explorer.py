"""The demo's report in a real browser, checked against the tables."""

import re

import pytest
from playwright.sync_api import expect

QUICK = "from data_maps join items using (item_id) where model = 'quick'"


@pytest.fixture
def report(visit, demo_project):
    page = visit(demo_project.folder / "reports" / "demo.html")
    page.select_option("#model", "quick")
    page.check("#held-out")
    page.locator("#plot canvas").scroll_into_view_if_needed()
    return page


def on_screen(page, variability, confidence):
    """Where the axes put a point."""
    box = page.locator("#plot canvas").bounding_box()
    widest = page.evaluate("JSON.parse(document.getElementById('data').textContent).models")
    across = variability / next(model["widest"] for model in widest if model["name"] == "quick")
    return (
        box["x"] + 52 + across * (box["width"] - 66),
        box["y"] + 10 + (1 - confidence) * (box["height"] - 54),
    )


def listed(page):
    return int(re.match(r"[\d,]+", page.inner_text("#count"))[0].replace(",", ""))


def test_hover_shows_the_text_and_a_click_opens_the_item(report, demo_project):
    [item] = demo_project.rows(f"select text, variability, confidence {QUICK} order by confidence limit 1")
    report.mouse.move(*on_screen(report, item["variability"], item["confidence"]))
    expect(report.locator("#tooltip")).to_contain_text(item["text"])
    report.mouse.down()
    report.mouse.up()
    expect(report.locator("#item")).to_contain_text(item["text"])
    expect(report.locator("#item")).to_contain_text("disco")


def test_a_brush_lists_the_items_under_it(report, demo_project):
    [counts] = demo_project.rows(
        f"select count_if(confidence < 0.495) a, count_if(confidence < 0.505) b {QUICK}"
    )
    left, top = on_screen(report, 0, 0.5)
    report.mouse.move(left - 5, top)
    report.mouse.down()
    report.mouse.move(*on_screen(report, 1, -0.02), steps=3)
    report.mouse.up()
    assert 0 < counts["a"] <= listed(report) <= counts["b"] < 1000
    report.click("#clear")
    assert listed(report) == 1000


def test_search_finds_the_texts_that_hold_a_word(report, demo_project):
    texts = [row["text"].lower() for row in demo_project.rows("select text from items")]
    word = max(re.findall("[a-z]+", texts[0]), key=len)
    report.fill("#search", word.upper())
    assert 0 < listed(report) == sum(word in text for text in texts) < 1000
    expect(report.locator("#list .entry").first).to_contain_text(word, ignore_case=True)


def test_each_colouring_draws_another_map(report):
    pictures = set()
    for colouring in ("Final probability", "Agreement", "Verdict"):
        report.select_option("#colour", colouring)
        pictures.add(report.evaluate("document.querySelector('#plot canvas').toDataURL()"))
    assert len(pictures) == 3


def test_a_link_to_an_item_survives_a_reload(report):
    report.click("#review summary")
    report.locator("#review a[data-item]:visible").nth(3).click()
    opened = report.inner_text("#item")
    report.reload()
    expect(report.locator("#item")).to_have_text(opened, use_inner_text=True)
    expect(report.locator("#item")).to_be_in_viewport()
    assert "Rank 1 in" not in opened
    report.goto(report.url.partition("#")[0] + "#item=gone")
    expect(report.locator("#item")).to_contain_text("not on this page")


def test_a_brush_never_filters_unannounced(report):
    report.mouse.move(*on_screen(report, 0.01, 0.9))
    report.mouse.down()
    report.mouse.move(*on_screen(report, 0.1, 0.2), steps=3)
    report.mouse.up()
    drawn = report.locator("#brush").bounding_box()
    report.select_option("#model", "disco")
    expect(report.locator("#count")).to_contain_text("in the box drawn on the map of quick")
    report.select_option("#model", "quick")
    assert report.locator("#brush").bounding_box()["width"] == pytest.approx(drawn["width"], abs=1)


def test_a_lean_is_named_by_its_class(report, demo_project):
    leans = demo_project.rows("select leans_to from annotator_reports where verdict in ('strict', 'lenient')")
    verdicts = report.locator("#annotators td[data-heading=Verdict]").all_text_contents()
    assert leans
    assert sorted(v for v in verdicts if "lean" in v) == sorted(
        f'leans to "{row["leans_to"]}"' for row in leans
    )
