"""Nothing overlaps, is cut off or breaks inside a word."""

import pytest

from annomap_assets.report.wording import clipped

FAULTS = """() => {
  const faults = [];
  for (const figure of document.querySelectorAll("figure svg")) {
    const frame = figure.getBoundingClientRect();
    const parts = [...figure.querySelectorAll(".role-legend-label text, .role-legend-symbol path")];
    for (const label of parts.filter((part) => part.textContent)) {
      const box = label.getBoundingClientRect();
      const middle = (box.top + box.bottom) / 2;
      const covers = (other) =>
        other.left > box.left && other.left < box.right && other.top < middle && middle < other.bottom;
      if (box.right > frame.right || parts.some((part) => covers(part.getBoundingClientRect()))) {
        faults.push(label.textContent);
      }
    }
  }
  for (const cell of document.querySelectorAll("th, td.short")) {
    if (!/^\\w+$/.test(cell.textContent)) continue;
    const word = document.createRange();
    word.selectNodeContents(cell);
    if (word.getClientRects().length > 1) faults.push(cell.textContent);
  }
  return faults;
}"""


@pytest.mark.parametrize("width", [1366, 375])
def test_legends_and_table_cells_are_whole(visit, demo_project, width):
    page = visit(demo_project.folder / "reports" / "demo.html")
    page.set_viewport_size({"width": width, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    page.wait_for_function(f"() => document.documentElement.scrollWidth <= {width}")
    assert page.locator(".role-legend-label").count() > 0
    assert page.evaluate(FAULTS) == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Short enough.", "Short enough."),
        ("The context that many items share.\n\nA reply.", "The context … A reply."),
        ("甲" * 30 + "乙" * 30, "甲" * 13 + " … " + "乙" * 13),
    ],
)
def test_a_long_text_keeps_both_ends(text, shown):
    assert clipped(text, 30) == shown
