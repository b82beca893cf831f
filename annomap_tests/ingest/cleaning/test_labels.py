"""From cells to classes, and from repeats to one vote."""

import pytest

from annomap_tests.ingest.support import json_lines, long


def cells(*labels):
    return long(*(f'{number:03},ann,"{label}"' for number, label in enumerate(labels)))


def test_spellings_of_a_label_merge_and_ids_keep_their_case(files):
    found = files.read(long("x,Ann,Yes", "x,ann,yes ", "X,ann,YES", "X,bob,Yes", "y,bob,1", "y,cy,1.0"))
    assert found.classes == ["1", "Yes"]
    assert found.votes[:4] == [
        ("X", "ann", "Yes"),
        ("X", "bob", "Yes"),
        ("x", "Ann", "Yes"),
        ("x", "ann", "Yes"),
    ]
    assert found.notes == {"merged_label": 3, "similar_annotators": 2}


def test_codebook_numbers_do_not_merge(files):
    assert files.read(cells(*["1.1", "1.10"] * 3)).classes == ["1.1", "1.10"]


def test_a_likely_typo_is_pointed_out_and_not_merged(files):
    found = files.read(cells(*["offensive"] * 20, *["not offensive"] * 20, "ofensive"))
    assert found.classes == ["not offensive", "ofensive", "offensive"]
    assert found.details["possible_typo"].endswith('"ofensive" like "offensive"')


def test_missing_value_markers_are_not_classes_unless_mapped(files):
    assert files.read(cells("a", "NaN", "NA", "#N/A", "None")).labels == ["a", "None"]
    assert files.read(cells("1", "n/a", "2")).labels == ["1", "2"]
    assert files.read(cells("a", "n/a")).notes == {"possible_blank": 1}
    assert files.read(cells("EU", "NA"), label_map={"NA": "NA"}).labels == ["EU", "NA"]


def test_a_label_map_renames_and_drops(files):
    found = files.read(cells("1.0", "0", "Unsure"), label_map={"1": "toxic", "0": "fine", "unsure": ""})
    assert found.labels == ["toxic", "fine"]


@pytest.mark.parametrize(
    "scores", [["0.13", "0.87", "0.45", "0.91"], [f"{n / 7:.3f}" for n in range(100)] * 3]
)
def test_continuous_scores_are_refused_with_cut_points_suggested(files, scores):
    assert "--cut" in files.refusal(cells(*scores))


def test_a_class_is_how_many_cut_points_the_value_exceeds(files):
    found = files.read(cells("-1", "2", "2,5", "4e0", "9"), cut=[2, 4])
    assert found.labels == ["0", "0", "1", "1", "2"]
    assert found.rows("classes") == [("0", 0, True, 0), ("1", 1, True, 1), ("2", 2, True, 2)]
    assert files.read(cells("1", "9"), cut=5, order=["low", "high"]).labels == ["low", "high"]
    assert 'line 3: the label "about 2" is not a number' in files.refusal(cells("1", "about 2"), cut=1)
    assert "thousands or a decimal comma" in files.refusal(cells("1,234"), cut=1)


def test_a_declared_order_is_kept_and_enforced(files):
    order = ["low", "mid", "high"]
    assert files.read(cells("HIGH", "low"), order=order).rows("classes") == [
        (name, at, True, at) for at, name in enumerate(order)
    ]
    assert 'line 3: the label "hgih" is not one of "low"' in files.refusal(cells("low", "hgih"), order=order)
    assert files.read(cells("10", "9", "-1")).classes == ["-1", "9", "10"]


@pytest.mark.parametrize(
    "both", ['[""a"", ""b""]', "['a', 'b']", "a|b", "a; b", "a, b", "a#b", '{""choices"": [""a"", ""b""]}']
)
def test_a_vote_with_several_labels_needs_one_chosen(files, both):
    content = cells("a", "b", both)
    assert "line 4: the label" in (message := files.refusal(content))
    assert "--present" in message
    assert files.read(content, present="b").labels == ["absent", "present", "present"]


def test_a_label_with_a_comma_is_one_label(files):
    assert files.read(cells("yes", "yes, mostly", "C#", "[other]")).labels == [
        "yes",
        "yes, mostly",
        "C#",
        "[other]",
    ]


def test_a_chosen_label_that_no_vote_holds_is_refused(files):
    assert 'no vote holds "c". The labels are "a", "b"' in files.refusal(cells("a|b"), present="c")


def test_a_repeat_counts_once(files):
    found = files.read(long("1,a,p", "1,b,p", "2,a,n", "2,b,n", "3,a,p", "3,b,n", "4,a,n", "4,b,n", "1,a,p"))
    assert (len(found.votes), found.notes) == (8, {"duplicate": 1})
    assert found.alpha() == pytest.approx(8 / 15)


def test_the_later_row_supersedes(files):
    found = files.read(long("1,ann,yes", "1,ann,no", "1,ann,"))
    assert (found.labels, found.notes) == (["no"], {"superseded": 1, "blank_label": 1})


def test_the_tenth_file_is_later_than_the_second(files):
    files.write("round2.csv", long("1,ann,old"))
    files.write("round10.csv", long("1,ann,new"))
    assert files.read(files="round*").labels == ["new"]


def timed(later, earlier):
    return f"id,rater,label,timestamp\n1,ann,new,{later}\n1,ann,old,{earlier}\n"


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("2024-02-01T10:00:00Z", "2024-02-01T11:00:00+02:00"),
        ("2024-10-01", "2024-09-02 10:00"),
        ("1000000000", "999999999"),
        ("01/02/2024", "13/01/2024"),
        ("2/1/2024", "1/13/2024"),
        ("01.02.2024", "02.01.2024"),
        ("03/01/2024", "02/01/2024"),
        ("Sun Nov 01 01:10:00 PST 2020", "Sun Nov 01 01:50:00 PDT 2020"),
    ],
)
def test_the_later_timestamp_supersedes_wherever_its_row_is(files, later, earlier):
    assert files.read(timed(later, earlier)).labels == ["new"]


def test_a_date_that_decides_a_vote_must_be_clear(files):
    assert "day or the month first" in files.refusal(timed("01/02/2024", "02/01/2024"))
    assert 'line 2: "soon" is not a date' in files.refusal(timed("soon", "2024-01-02"))


@pytest.mark.parametrize(
    "decorated",
    ["Positive.", '""positive""', "**Positive**", "'positive'", "“Positive.”", "**positive**.", "`positive`"],
)
def test_a_decorated_label_is_merged_and_reported(files, decorated):
    found = files.read(cells(decorated, decorated, "positive", "negative"))
    assert found.labels == ["positive", "positive", "positive", "negative"]
    assert found.notes == {"merged_label": 2}
    assert files.read(cells(decorated), order=["negative", "positive"]).labels == ["positive"]
    assert files.read(cells(decorated), label_map={"positive": "good"}).labels == ["good"]


@pytest.mark.parametrize(
    "labels", [["A", "A+", "A*", "A-"], ["*", "**", "***", "****"], ["No.", "Yes."], ["so", "so..."]]
)
def test_labels_that_differ_in_more_than_decoration_stay_as_they_are(files, labels):
    assert files.read(cells(*labels)).labels == labels


def test_decorated_labels_that_the_order_names_stay_apart(files):
    assert files.read(cells("no", "no."), order=["no", "no."]).labels == ["no", "no."]
    assert files.read(cells("**3**", "4.", "1"), cut=2).labels == ["1", "1", "0"]


def test_a_refusal_lists_every_stray_label(files):
    message = files.refusal(cells("low", "hgih", "lo", "lo", "mid"), order=["low", "high"])
    assert '3 labels cannot be read: "lo" (2), "hgih" (1), "mid" (1)' in message


def test_an_empty_cell_says_that_no_tag_applies_as_an_empty_list_does(files):
    votes = [(1, "ann", ["spam", "rude"]), (1, "bob", []), (2, "ann", []), (2, "bob", ["rude"])]
    lines = json_lines(*({"id": item, "rater": who, "label": tags} for item, who, tags in votes))
    table = long(*(f"{item},{who},{';'.join(tags)}" for item, who, tags in votes), "3,,")
    found = files.read(table, present="spam")
    assert found.labels == ["present", "absent", "absent", "absent"]
    assert found.votes == files.read(lines, "v.jsonl", present="spam").votes
    assert found.notes["empty_as_absent"] == 2
    assert files.read(table, present="spam", label_map={"": ""}).labels == ["present", "absent"]
    unanswered = lines + json_lines({"id": 2, "rater": "cy", "label": None})
    assert files.read(unanswered, "v.jsonl", present="spam").votes == found.votes


def test_an_empty_cell_of_a_wide_sheet_may_be_an_unseen_item(files):
    wide = "id,rater1,rater2\n1,spam,\n2,,rude\n"
    assert files.read(wide, present="spam").notes["empty_unread"] == 2
    assert files.read(wide, present="spam", label_map={"": "none"}).labels == [
        "present",
        "absent",
        "absent",
        "absent",
    ]


def test_a_numpy_array_of_tags_is_not_one_joined_label(files):
    assert files.read(cells("['a' 'b']", "['a']"), present="b").labels == ["present", "absent"]
