import re

import pytest

from annomap_tests.reference_docs import DOCS, pages


def test_the_generated_pages_match_the_code():
    outdated = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert not outdated, "Run `make docs`."


@pytest.mark.parametrize(
    "page", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles], (
                heading
            )
