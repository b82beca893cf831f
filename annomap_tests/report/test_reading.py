"""Finding one's way: what shows at first, going back, and print."""

import pytest
from playwright.sync_api import expect

from annomap_assets.report.wording import called, noun_of


@pytest.fixture
def report(visit, demo_project):
    return visit(demo_project.folder / "reports" / "demo.html")


def test_the_findings_fit_a_screen_and_the_map_is_in_plain_view(report):
    assert len(report.inner_text("body").split()) <= 1500
    expect(report.locator("#findings")).to_be_in_viewport(ratio=1)
    for place in ("#plot canvas", "figure[data-name=figure-2-quick]"):
        expect(report.locator(place)).to_be_visible()
    assert report.locator("table:visible").count() == 0


def test_back_returns_from_an_item_to_its_list(report):
    report.get_by_role("link", name="What should I fix?").click()
    link = report.locator("#review a[data-item]:visible").last
    text = link.inner_text()
    link.click()
    expect(report.locator("#item")).to_contain_text(text)
    expect(link).not_to_be_in_viewport()
    report.go_back()
    expect(link).to_be_in_viewport()


def test_print_has_every_row(report):
    report.emulate_media(media="print")
    report.evaluate("window.dispatchEvent(new Event('beforeprint'))")
    assert report.locator("tbody tr:visible").count() == report.locator("tbody tr").count() > 100


def test_a_month_is_called_a_month():
    names = ("2024-03", "week of 2024-03-04", "2024-13")
    assert [noun_of([name], "round") for name in names] == ["month", "week", "round"]
    assert (called(names[0], "topic"), noun_of(names, "topic")) == ("the month 2024-03", "topic")
