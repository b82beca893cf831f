"""A suggested command, pasted, gives the reading that was meant."""

import pytest

from annomap_tests.ingest.checks.test_plausibility import PEOPLE, VOTES, table

SYSTEMS = ("ant", "bee", "cat")


@pytest.mark.parametrize("column", ["winner", "better"])
@pytest.mark.parametrize(
    "pair", [("model_a", "model_b"), ("System 1", "System 2"), ("left_model", "right_model")]
)
@pytest.mark.parametrize("judges", [1, 3])
def test_side_by_side_votes_are_suggested_as_pairs(files, pair, column, judges):
    rows = [
        (
            at,
            SYSTEMS[at % 3],
            SYSTEMS[(at + 1) % 3],
            f"j{(at + who) % 4}",
            ("A", "B", "tie")[at * who % 3],
            "en",
        )
        for at in range(12)
        for who in range(1, judges + 1)
    ]
    files.add_as_told(table(files, f"question_id,{','.join(pair)},judge,{column},language", rows))
    found = files.added()
    assert (len(found.votes), found.rows("pairs")[0][1:3]) == (12 * judges, ("ant", "bee"))


@pytest.mark.parametrize("machine", ["gpt4", "LLM label", "claude-3-5-sonnet", "model_prediction"])
def test_a_language_models_column_is_no_annotator(files, machine):
    rows = [(item, label, label, "a", label) for item, _, label in VOTES[::3]]
    files.add_as_told(table(files, f"id,ann,bob,Gemma,{machine}", rows))
    found = files.added()
    assert {who for _, who, _ in found.votes} == {"ann", "bob", "Gemma"}
    assert {row[1] for row in found.rows("machine_labels")} == {machine}


def test_nor_are_its_rows_or_its_file(files):
    assert (
        files.suggested(table(files, "id,rater,label", [*VOTES, ("t1", "gpt-4o", "a")])) == "--machine gpt-4o"
    )
    for who in (*PEOPLE, "llama3"):
        table(files, "id,label", [(item, label) for item, _, label in VOTES[::3]], f"in/{who}.csv")
    assert files.suggested("in") == "--machine llama3"


def test_a_column_that_names_the_model_is_not_its_answers(files):
    files.add(table(files, "id,rater,label,model,llm", [(*vote, "a", "gpt-4") for vote in VOTES]))
    assert files.added().rows("machine_labels") == []


def test_a_slider_is_suggested_as_one_and_a_codebook_is_not(files):
    near = [(item, who, 8 * item - at + 9) for item in range(12) for at, who in enumerate(PEOPLE)]
    assert files.suggested(table(files, "id,rater,label", near)) == "--interval"
    assert files.suggested(table(files, "doku,wer,wert", near)).count("--interval") == 1
    assert files.suggested(table(files, "id,rater,label", near[::2][:1] + near[4::3])) == "--interval --yes"
    apart = [
        (item, who, 10 + (item + 7 * (at == 2)) % 14) for item in range(42) for at, who in enumerate(PEOPLE)
    ]
    assert "--interval" not in files.suggested(table(files, "doku,wer,wert", apart))


def test_a_column_for_each_annotator_on_a_slider_is_suggested_without_the_others(files):
    rows = [
        (item, 8 * item + 1, 8 * item + 3, -99 if item == 4 else 8 * item + 5, 7 * item % 5)
        for item in range(12)
    ]
    assert (
        files.suggested(table(files, "id,ann,bob,cy,words", rows))
        == "--label ann --label bob --label cy --interval"
    )
    assert len(files.added().votes) == 35


def test_the_systems_of_a_pair_are_never_suggested_as_annotators(files):
    rows = [(at, SYSTEMS[at % 3], SYSTEMS[(at + 1) % 3], at % 2) for at in range(12)]
    assert "--label model_a" not in files.add(table(files, "id,model_a,model_b,winner", rows), fails=True)


@pytest.mark.parametrize(("winners", "codes"), [("12120", "120"), ("01012", "012"), ("12121", "12")])
def test_numbered_winners_are_suggested_as_sides(files, winners, codes):
    rows = [
        (at, SYSTEMS[at % 3], SYSTEMS[(at + 1) % 3], who, winners[(at + (who == "c")) % 5])
        for at in range(10)
        for who in "abc"
    ]
    rows.append((*rows[0][:3], "d", "NaN"))
    told = files.suggested(table(files, "id,model_a,model_b,judge,winner", rows))
    assert "--pair model_a --pair model_b" in told
    assert all(
        f"--map {code}={side}" in told for code, side in zip(codes, ("left", "right", "tie"), strict=False)
    )


def test_sets_of_which_no_tag_stands_alone_are_suggested_as_tags(files):
    sets = [f"{one}, {other}" for one in "abcd" for other in "abcd" if one != other]
    rows = [(item, who, sets[at % 12]) for at, (item, who, _) in enumerate(VOTES)]
    assert files.suggested(table(files, "id,rater,label", rows)) == "--tags"


def test_several_columns_make_one_id_also_in_side_files(files):
    rows = [
        (doc, sentence, who, "ab"[sentence]) for doc in ("x", "x/1") for sentence in (0, 1) for who in "ab"
    ]
    gold = table(files, "doc,sentence_no,gold", [("x", "1.0", "b")], "gold.csv")
    files.add(
        table(files, "doc,sentence_no,rater,label", rows),
        "--item",
        "doc",
        "--item",
        "sentence_no",
        "--gold",
        gold,
    )
    found = files.added()
    assert (len(found.texts), len(found.votes), found.rows("reference_labels")) == (
        4,
        8,
        [("x/1", "gold", "b")],
    )


@pytest.mark.parametrize(
    "words",
    [
        ["add", "v.csv", "--name", "v", "--topic", "a", "--topic=b"],
        ["add", "v.csv", "--name", "v", "--map", "a=b", "--map", "a=c"],
        ["sql", "select 1", "--format", "csv", "--format", "json"],
    ],
)
def test_an_option_that_takes_one_value_is_refused_twice(annomap, words):
    assert "Keep one of them" in annomap(*words, fails=True)
