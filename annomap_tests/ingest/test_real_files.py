"""Published corpora and real exports, against counts that were made without this code."""

import pytest

LABEL_STUDIO = "exports/label_studio/*.json"
SBIC = {"files": "sbic", "text": "post"}
COUNTS = {
    # settings, items, annotators, votes, duplicates, ties, alpha
    "mda": ({"builtin": "mda"}, 10753, 819, 53764, 1, 0, 0.3587),
    "mda train": ({"files": "mda/*train.json"}, 6592, 670, 32960, 0, 0, 0.3460),
    "mda dev": ({"files": "mda/*dev.json"}, 1104, 534, 5520, 0, 0, 0.3807),
    "mda test": ({"files": "mda/*test.json"}, 3057, 246, 15284, 1, 0, 0.3745),
    "hs_brexit": ({"files": "hs_brexit"}, 1120, 6, 6720, 0, 84, 0.3475),
    "csc": ({"files": "csc"}, 704, 850, 3186, 0, 145, 0.1094),
    "sbic by post": ({**SBIC, "item": "post", "label": "offensiveYN"}, 4666, 198, 12325, 4172, 324, 0.5838),
    "sbic by HIT": ({**SBIC, "item": "HITId", "label": "offensiveYN"}, 4673, 198, 12325, 4172, 323, 0.5841),
    "sbic": ({"builtin": "sbic"}, 4673, 199, 12566, 4172, 65, 0.6378),
    "politeness cut": ({"files": "politeness", "cut": 13}, 4353, 219, 21765, 0, 0, 0.3120),
    "politeness": ({"files": "politeness"}, 4353, 219, 21765, 0, 1310, 0.0732),
    "label_studio": ({"files": LABEL_STUDIO, "label": "is-review-bombing"}, 371, 27, 631, 0, 0, 0.8389),
    "prodigy": ({"files": "exports/prodigy"}, 593, 3, 1776, 0, 0, 0.6826),
    "toloka, all": ({"files": "exports/toloka", "keep": "control_task"}, 468, 229, 3285, 0, 22, 0.4706),
    "toloka": ({"files": "exports/toloka"}, 438, 229, 2190, 0, 22, 0.4829),
    "mturk": ({"files": "exports/mturk"}, 407, 46, 1187, 0, 117, 0.0217),
    "mturk, all": ({"files": "exports/mturk", "keep": "rejected"}, 407, 48, 2074, 0, 139, -0.0475),
    "wide": ({"files": "exports/wide"}, 969, 2, 1938, 0, 127, 0.7851),
}


@pytest.fixture
def real(files, corpora):
    def read(**settings):
        return files.read(
            **{key: str(corpora / value) if key == "files" else value for key, value in settings.items()}
        )

    return read


@pytest.mark.parametrize("name", COUNTS)
def test_counts_are_the_known_ones(real, name):
    settings, *counts, alpha = COUNTS[name]
    found = real(**settings)
    annotators = {annotator for _, annotator, _ in found.votes}
    assert [
        len(found.texts),
        len(annotators),
        len(found.votes),
        found.notes.get("duplicate", 0),
        found.ties(),
    ] == counts
    assert found.alpha() == pytest.approx(alpha, abs=5e-5)
    assert all(found.texts.values())


@pytest.mark.parametrize(
    ("name", "top", "ordinal", "interval"), [("csc", 6, 0.3278, 0.3345), ("politeness", 25, 0.4089, 0.4238)]
)
def test_a_scale_gives_the_known_ordinal_and_interval_alpha(real, name, top, ordinal, interval):
    found = real(files=name, order=list(range(1, top + 1)))
    assert [found.alpha("ordinal"), found.alpha("interval")] == pytest.approx([ordinal, interval], abs=5e-5)


@pytest.mark.parametrize(
    ("question", "alpha"),
    [
        ("is-game-related", 0.5480),
        ("criticism-praise-game-content", 0.7564),
        ("criticism-praise-developer-publisher", 0.6023),
        ("criticism-praise-ideological", 0.0833),
        ("criticism-praise-political", 0.8595),
    ],
)
def test_label_studio_json_and_csv_give_the_same_votes(real, question, alpha):
    nested, flat = (
        real(files=f"exports/label_studio/*.{suffix}", label=question) for suffix in ("json", "csv")
    )
    assert nested.votes == flat.votes
    assert nested.alpha() == pytest.approx(alpha, abs=5e-5)
    assert nested.notes["draft"] == 24


def test_hs_brexit_groups_are_an_attribute(real):
    found = real(files="hs_brexit")
    groups = {annotator: group for annotator, _, group, _ in found.rows("annotator_attributes")}
    votes = found.votes
    for group, alpha in [("group1", 0.4337), ("group2", 0.5816)]:
        found.votes = [vote for vote in votes if groups[vote[1]] == group]
        assert found.alpha() == pytest.approx(alpha, abs=5e-5)


def test_every_prodigy_line_is_accounted_for(real):
    assert real(files="exports/prodigy").notes == {"rejected": 2, "blank_label": 1}


def test_the_stray_label_of_the_wide_sheet_is_pointed_out(real):
    assert '"Inflationsnarrative" like' in real(files="exports/wide").details["possible_typo"]


@pytest.mark.parametrize(
    ("folder", "votes"), [("exports/prodigy", 1776), ("exports/toloka", 2190), ("hs_brexit", 6720)]
)
def test_add_needs_only_a_name(annomap, corpora, folder, votes):
    assert f"{votes:,} votes" in annomap("add", *sorted((corpora / folder).iterdir()), "--name", "x")
