"""The user's own train, validation and test parts."""

import pytest

from annomap_tests.support import edit_settings


def votes(*parts):
    rows = (
        f"{item},text {item},{who},{'yn'[item % 2]},{part}\n"
        for item, part in enumerate(parts)
        for who in "ab"
    )
    return "id,text,annotator,label,part\n" + "".join(rows)


def held_out(found):
    return [
        is_so
        for _, is_so in sorted(
            (int(id), is_so) for id, is_so in found.tables["items"]["item_id", "is_held_out"].rows()
        )
    ]


def test_the_parts_are_kept_as_spelt_and_all_but_training_is_held_out(files):
    parts = ["Train", "TRN", "training set", "train_2", "dev", "Valid", "tst", "hold-out", "train_dev", "ood"]
    found = files.read(votes(*parts), split="part")
    assert found.tables["items"]["split"].to_list() == parts
    assert held_out(found) == [False] * 4 + [True] * 6
    assert found.notes == {"unknown_split": 1}


@pytest.mark.parametrize(
    ("parts", "expected"),
    [(["", "test", ""], [False, True, False]), (["train", "test", ""], [False, True, True])],
)
def test_an_item_in_no_part_is_trained_on_only_where_no_part_is_for_training(files, parts, expected):
    assert held_out(files.read(votes(*parts), split="part")) == expected


def test_parts_that_do_not_tell_are_refused_unless_a_share_is_given(files):
    assert '"part" holds "A", "B"' in files.refusal(votes("A", "B"), split="part")
    assert held_out(files.read(votes("A", "B"), split="part", held_out=0)) == [False, False]


def test_an_item_in_two_parts_is_refused_with_both_lines(files):
    message = files.refusal(votes("train", "test") + "0,text 0,c,y,test\n", split="part")
    assert all(place in message for place in ('Item "0"', "line 2", "line 6"))


@pytest.mark.parametrize("part", ["train", "dev"])
def test_a_split_with_one_side_holds_out_the_usual_share(files, part):
    content = votes(*[part] * 40)
    assert held_out(files.read(content, split="part")) == held_out(files.read(content))


def test_a_share_overrules_the_split_even_at_its_default(files, annomap):
    content = votes(*["train", "test"] * 20)
    files.add(files.write("votes.csv", content), "--split", "part")
    query = "select count(*) filter (is_held_out) as held, count(split) as parts from items"
    annomap("run", "--asset", "items")
    assert annomap.rows(query) == [{"held": 20, "parts": 40}]
    edit_settings(annomap, 'split = "part"', 'split = "part"\nheld_out = 0.2')
    annomap("run", "--asset", "items")
    assert annomap.rows(query) == [{"held": sum(held_out(files.read(content))), "parts": 40}]


def test_lewidi_files_bring_their_split_but_the_papers_corpus_keeps_its_share(files, corpora):
    own = files.read(files=str(corpora / "hs_brexit")).tables["items"]
    assert dict(own["split", "is_held_out"].group_by("split").sum().rows()) == {
        "train": 0,
        "dev": 168,
        "test": 168,
    }
    built_in = files.read(builtin="mda").tables["items"]
    assert built_in["split"].value_counts().sort("split")["count"].to_list() == [1104, 3057, 6592]
    assert built_in["is_held_out"].mean() == pytest.approx(0.2, abs=0.02)
