"""A figure or a list is the same on the page, in the findings, in the terminal, in the tables and in the exports."""

import re

import polars as pl
import pytest

from annomap_assets.cli.summary import print_summary
from annomap_assets.project.folder import Project
from annomap_assets.report.wording import clipped, decimal, percent

# Each table's rows by its title. An item is given by the id that its link leads to.
LISTINGS = """() => Object.fromEntries([...document.querySelectorAll(".listing")].map((listing) => [
  listing.querySelector("h3").textContent,
  [...listing.querySelectorAll("tbody tr")].map((row) => Object.fromEntries([...row.cells].map((cell) => [
    cell.dataset.heading,
    cell.querySelector("a") ? [cell.querySelector("a").hash.slice(6), cell.textContent] : cell.textContent,
  ]))),
]))"""
INTERVAL = r"(−?[\d.]+%?) \((?:95% interval )?(−?[\d.]+%?) to (−?[\d.]+%?)\)"


@pytest.fixture
def report(visit, demo_project):
    return visit(demo_project.folder / "reports" / "demo.html")


def words(text):
    return " ".join(text.replace("`", "").split())


def test_the_page_the_table_and_the_terminal_have_the_same_five_findings(report, demo_project, capsys):
    stored = [words(row["sentence"]) for row in demo_project.rows("from findings order by position")]
    print_summary(Project.load(demo_project.folder), ["demo"])
    printed = capsys.readouterr().out.partition("\nNext")[0].split("\n- ")[1:]
    shown = "\n".join(map(words, report.locator(".finding:visible").all_inner_texts()))
    for row in demo_project.rows("from pseudonyms"):
        assert not re.search(r"\d", row["pseudonym"])
        shown = shown.replace(row["pseudonym"], row["annotator_id"])
    assert shown.splitlines() == stored == list(map(words, printed))
    assert len(stored) == 5
    assert report.locator("#findings h2").count() == 4
    assert all(report.locator("#findings .action").all_inner_texts())
    assert report.text_content("main").count("Start ") == 1


def test_every_list_of_items_is_a_tables(report, demo_project, tmp_path):
    listings, rows = report.evaluate(LISTINGS), demo_project.rows
    queue = rows("from review_queue order by rank")
    demo_project("export", "review-sheet", tmp_path / "sheet.csv", "--top", 50)
    demo_project("export", "training-set", tmp_path / "labels.csv")
    sheet, final = (pl.read_csv(tmp_path / name) for name in ("sheet.csv", "labels.csv"))
    final = {row["item_id"]: row for row in final.to_dicts()}

    def cells(row):
        assert final[row["item_id"]]["probability"] == pytest.approx(1 - row["probability_error"], abs=1e-3)
        item = [row["item_id"], clipped(final[row["item_id"]]["text"], 200)]
        label, chance = final[row["item_id"]]["label_text"], percent(row["probability_error"])
        return [str(row["rank"]), item, label, chance, row["reason"]]

    overruled = [row for row in queue if row["verdict"] == "majority label suspect"]
    for title, expected in {
        "The review queue": queue,
        "The majority label is suspect": overruled,
    }.items():
        assert [list(row.values()) for row in listings.pop(title, [])] == list(map(cells, expected[:50]))
    assert sheet["item_id", "label", "reason"].rows() == [
        (r["item_id"], r["label"], r["reason"]) for r in queue[:50]
    ]
    chances = [round(row["probability_error"], 9) for row in queue]
    assert chances == sorted(chances, reverse=True)
    beside_the_map = report.locator("#list .entry > span:first-child").all_inner_texts()
    assert beside_the_map == [clipped(final[row["item_id"]]["text"], 160) for row in queue[:10]]
    assert f"is wrong: {percent(chances[0])}" in report.inner_text("#item")

    def items(title, column):
        return [row[column][0] for row in listings.pop(title, [])]

    def stored(query):
        return [row["id"] for row in rows(query)]

    themes = stored("select unnest(examples) id from disagreement_themes order by rank")
    assert items("What people disagree about", "Examples") == themes != []
    to_check = stored("select unnest(votes_to_check) id from annotator_reports")
    assert sorted(items("Votes to check", "Item")) == sorted(to_check) != []
    split = stored("select item_id id from agreement_levels where agreement < 1")
    assert set(items("Classes that are mixed up", "Examples")) <= set(split)
    for title in [each for each in listings if each.startswith("The paper's Table")]:
        assert set(items(title, "Item")) <= set(stored("select item_id id from suspect_labels"))
    assert [title for title, own in listings.items() if list in map(type, own[0].values())] == []


def test_every_repeated_figure_is_a_tables(report, demo_project, tmp_path):
    def one(query):
        return demo_project.rows(query)[0]

    def interval(row, form, column="value"):
        return tuple(form(row[each]) for each in (column, "ci_low", "ci_high"))

    def chart(name):
        return report.locator(f"figure[data-name={name}] text").all_text_contents()

    opening, listings = words(report.inner_text("#findings")), report.evaluate(LISTINGS)
    demo_project("export", "dataset-card", tmp_path / "card.md")
    card = words((tmp_path / "card.md").read_text())

    alpha = interval(one("from agreement_coefficients where coefficient = 'alpha_nominal'"), decimal)
    assert alpha in re.findall(INTERVAL, opening)
    assert (alpha in re.findall(INTERVAL, card), alpha[0] in chart("agreement")) == (True, True)
    raw = one("from agreement_coefficients where coefficient = 'raw_agreement'")["value"]
    assert re.findall(r"same item match (\d+%)", report.text_content("main")) == [percent(raw)]
    assert decimal(raw) in chart("agreement")

    theme, shown = one("from disagreement_themes order by rank"), listings["What people disagree about"][0]
    inside, outside = percent(theme["agreement"]), percent(theme["agreement_elsewhere"])
    assert (shown["Items"], shown["Votes that match"], shown["Elsewhere"]) == (
        str(theme["items"]),
        inside,
        outside,
    )
    assert f"{theme['items']} items, two votes match {inside} of the time, against {outside}" in opening
    share = theme["items"] / 1000
    assert share * theme["agreement"] + (1 - share) * theme["agreement_elsewhere"] == pytest.approx(raw)

    top, wrong = (
        one("from review_yields where budget = 0.05"),
        one("select sum(1 - probability) n from final_labels"),
    )
    assert f"About {wrong['n']:.0f} of the 1,000" in opening
    assert re.search(rf"first {top['items']} items.* about {top['expected_errors']:.0f} of them", opening)
    for row in demo_project.rows("select verdict, count(*) n from final_labels group by verdict"):
        assert {row["verdict"].capitalize(), str(row["n"])} <= set(chart("verdicts"))

    machine = interval(one("from labeller_rankings where rank = 1 and metric = 'agreement'"), percent)
    assert re.findall(INTERVAL, listings["Which labeller is best?"][0]["Exact matches"]) == [machine]
    assert (machine in re.findall(INTERVAL, opening), machine[0] in chart("labeller-ranking")) == (True, True)
    r = "from correlation_reports where method = 'pearson' and measure = 'confidence' and against = 'agreement'"
    expected = [interval(row, decimal, "r") for row in demo_project.rows(f"{r} order by model desc")]
    assert re.findall(INTERVAL, report.inner_text("#map")) == expected
    claims = [row["Value"] for row in listings["Each claim against its controls"] if "r of" in row["Claim"]]
    assert claims == [each[0] for each in expected]


def test_without_gold_labels_only_the_simulation_speaks_of_any(report):
    for section in report.locator("main > section:not(#simulation, #about)").all():
        assert "gold" not in section.text_content()
