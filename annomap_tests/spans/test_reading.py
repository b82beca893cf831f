import json
import unicodedata

import pytest

from annomap_tests.ingest.support import delimited, json_lines
from annomap_tests.spans.support import covered, span, utf16, votes

TEXT = "👩🏽‍🚒 Zoë drives firetrucks in São Paulo"
CITY = span(TEXT, "São Paulo", "LOC")
BOTH = {"ann": [[("São Paulo", "LOC")]], "bob": [[]]}


def added(files, content, name="votes.jsonl", *options):
    files.add(files.write(name, content), *options)
    return files.added()


def labelled(value, name="ner"):
    value = {"labels": [value["label"]], **{key: each for key, each in value.items() if key != "label"}}
    return {"from_name": name, "type": "labels", "value": value}


def task(*results, text=TEXT, id=1):
    annotations = [
        {"completed_by": {"email": who}, "result": each}
        for who, each in zip(("ann", "bob"), results, strict=False)
    ]
    return {"id": id, "data": {"text": text}, "annotations": annotations}


def prodigy(who, answer="accept", **rest):
    return {
        "text": TEXT,
        "_input_hash": 1,
        "_annotator_id": who,
        "_view_id": "ner_manual",
        "answer": answer,
        **rest,
    }


TOKENS = [span(TEXT, word) | {"text": word} for word in TEXT.split()]
FORMS = {
    "lines.jsonl": votes(TEXT, ann=[CITY], bob=[]),
    "nested.jsonl": json_lines(
        {
            "id": 1,
            "text": TEXT,
            "votes": [{"annotator": "ann", "spans": [CITY]}, {"annotator": "bob", "spans": []}],
        }
    ),
    "table.csv": delimited(
        [("id", "text", "annotator", "spans"), (1, TEXT, "ann", json.dumps([CITY])), (1, TEXT, "bob", "")]
    ),
    "pandas.csv": delimited(
        [("id", "text", "annotator", "spans"), (1, TEXT, "ann", [tuple(CITY.values())]), (1, TEXT, "bob", [])]
    ),
    "label_studio.json": [task([labelled(CITY | {"text": "São Paulo"})], [])],
    "old_label_studio.json": [
        task([labelled(span(TEXT, "São Paulo", "LOC", utf16) | {"text": "São Paulo"})], [])
    ],
    "label_studio.csv": delimited(
        [
            ("id", "text", "annotator", "annotation_id", "lead_time", "ner"),
            (1, TEXT, "ann", 1, 2.5, json.dumps([labelled(CITY)["value"]])),
            (1, TEXT, "bob", 2, 3.5, ""),
        ]
    ),
    "prodigy.jsonl": json_lines(
        prodigy("ann", tokens=TOKENS, spans=[CITY | {"token_start": 5, "token_end": 6}]),
        prodigy("bob"),
        prodigy("cy", "ignore"),
        prodigy("di", "reject", spans=[CITY]),
    ),
    "prodigy_tokens.jsonl": json_lines(
        prodigy("ann", tokens=TOKENS, spans=[{"token_start": 5, "token_end": 6, "label": "LOC"}]),
        prodigy("bob"),
    ),
    "argilla.json": [
        {
            "id": 1,
            "fields": {"text": TEXT},
            "responses": {
                "ner": [
                    {"user_id": "ann", "value": [span(TEXT, "São Paulo", "LOC", utf16)]},
                    {"user_id": "bob", "value": []},
                ]
            },
        }
    ],
}


@pytest.mark.parametrize("name", FORMS)
def test_each_tool_gives_the_same_spans_after_an_emoji_with_no_option(files, name):
    assert covered(added(files, FORMS[name], name)) == BOTH


def test_doccano_counts_utf16_units_where_no_word_shows_it(files):
    text = "😀我们在武汉生活"
    for who, words in (("ann", "武汉"), ("bob", "在武汉")):
        files.write(
            f"d/{who}.jsonl",
            json_lines({"id": 1, "text": text, "label": [list(span(text, words, "L", utf16).values())]}),
        )
    files.add("d")
    assert covered(files.added()) == {"ann": [[("武汉", "L")]], "bob": [[("在武汉", "L")]]}


def test_so_does_argilla(files):
    text = "😀我们在武汉生活"
    answers = [{"user_id": who, "value": [span(text, "武汉", "L", utf16)]} for who in BOTH]
    result = added(files, [{"id": 1, "fields": {"text": text}, "responses": {"ner": answers}}], "a.json")
    assert covered(result) == {who: [[("武汉", "L")]] for who in BOTH}


def test_a_file_that_counts_otherwise_is_read_so_with_a_warning(files):
    result = added(files, votes(TEXT, ann=[span(TEXT, "firetrucks", count=utf16)], bob=[]))
    assert covered(result)["ann"] == [[("firetrucks", "X")]]
    assert result.notes["other_offsets"] == 1


def test_doccano_texts_that_a_user_never_reached_are_no_votes(files):
    for who, done in (("ann", 40), ("bob", 10)):
        rows = (
            {"id": at, "text": f"Acme {at}", "label": [[0, 4, "ORG"]] * (at < done and at != 3)}
            for at in range(40)
        )
        files.write(f"d/{who}.jsonl", json_lines(*rows))
    files.add("d")
    result = files.added()
    assert [len(each) for each in covered(result).values()] == [40, 10]
    assert result.notes["unseen_texts"] == 30
    assert "no effect" not in files.add("d", "--map", "=none")
    assert [len(each) for each in covered(files.added()).values()] == [40, 40]


def test_brat_has_a_folder_for_each_annotator(files):
    text = "Zoë Smith\r\nLee went to São Paulo 😀 and Rio\r\n"
    rio = span(text, "Rio")
    files.write(
        "b/ann/doc.ann",
        f"T1\tPER 0 9;11 14\tZoë Smith Lee\r\nT2\tLOC {rio['start']} {rio['end']}\tRio\r\nR1\tIn Arg1:T1 Arg2:T2\r\n",
    )
    files.write("b/bob/doc.ann", "")
    for who in ("ann", "bob"):
        files.write(f"b/{who}/doc.txt", text)
    files.add("b")
    assert covered(files.added()) == {"ann": [[("Zoë Smith\nLee", "PER"), ("Rio", "LOC")]], "bob": [[]]}


def test_a_brat_span_over_a_line_end_that_counts_as_one_stays_whole(files):
    for who in BOTH:
        files.write(f"b/{who}/doc.txt", "To\r\nus\r\nZoe\r\nLee")
        files.write(f"b/{who}/doc.ann", "T1\tPER 6 9;10 13\tZoe Lee\n")
    files.add("b")
    assert covered(files.added()) == {who: [[("Zoe\nLee", "PER")]] for who in BOTH}


def test_conll_files_in_any_tagging_scheme_are_annotators(files):
    files.write(
        "c/ann.conll",
        "-DOCSTART- -X- O O\n\nSão NNP B-NP I-LOC\nPaulo NNP I-NP I-LOC\nRio NNP B-NP B-LOC\n# # O O\n",
    )
    files.write("c/bob.conll", "# text = x\nSa\u0303o\tB-LOC\r\nPaulo\tE-LOC\r\nRio\tS-LOC\r\n#\tO\r\n\r\n")
    files.add("c")
    assert covered(files.added()) == {who: [[("São Paulo", "LOC"), ("Rio", "LOC")]] for who in ("ann", "bob")}
    assert len(files.added().texts) == 1


def test_conll_columns_are_annotators_and_a_question_mark_is_unseen(files):
    result = added(files, "token ann bob\nRio B-LOC O\n\nRio B-LOC ?\n", "answers.txt", "--spans")
    assert covered(result) == {"ann": [[("Rio", "LOC")]] * 2, "bob": [[]]}
    assert "line 2" in files.refusal("a O\nb LOC\n", "bad.conll", spans=True)


def test_a_table_may_have_a_row_for_each_span(files):
    rows = [
        ("id", "text", "annotator", "start", "end", "label"),
        (1, "Al Bo", "ann", 0, 2, "P"),
        (1, "Al Bo", "ann", 3, 5, "P"),
    ]
    content = delimited([*rows, (1, "Al Bo", "bob", "", "", "")])
    result = added(files, content, "rows.csv", "--spans")
    assert covered(result) == {"ann": [[("Al", "P"), ("Bo", "P")]], "bob": [[]]}


def rows_with(edges):
    rows = [
        (item, "Al Bo", who, start, end, "PQ"[(item + start) % 2])
        for item in range(9)
        for who, own in zip(BOTH, edges, strict=True)
        for start, end in own
    ]
    return delimited([("id", "text", "annotator", "start", "end", "label"), *rows])


@pytest.mark.parametrize("edges", [[[(0, 2), (3, 5)]] * 2, [[(0, 2)], [(0, 5)]]])
def test_rows_of_spans_are_not_taken_for_classes(files, edges):
    with pytest.raises(Exception, match="--spans"):
        added(files, rows_with(edges), "rows.csv")


@pytest.mark.parametrize("edges", [[[(0, 2)]] * 2, [[(50_000, 50_009)], [(60_000, 60_004)]]])
def test_a_given_span_or_a_time_is_not_asked_about(files, edges):
    votes = added(files, rows_with(edges), "rows.csv").rows("annotations")
    assert {label for _, _, label, *_ in votes} == {"P", "Q"}


def test_line_ends_accents_and_spaces_shift_no_span(files):
    plain = "Zoë é\n\nwent to 서울 São Paulo\ntoday"
    forms = {
        "lf": plain,
        "crlf": plain.replace("\n", "\r\n"),
        "nfd": unicodedata.normalize("NFD", plain),
        "padded": f"\n  {plain} ",
    }
    lines = (
        votes(
            text, **{who: [span(text, unicodedata.normalize("NFD" if who == "nfd" else "NFC", " São Paulo"))]}
        )
        for who, text in forms.items()
    )
    assert covered(added(files, "".join(lines))) == {who: [[("São Paulo", "X")]] for who in forms}


@pytest.mark.parametrize(
    "convert", [lambda text: text.replace("\n", "\r\n"), lambda text: unicodedata.normalize("NFD", text)]
)
def test_a_file_converted_after_it_was_marked_keeps_its_spans(files, convert):
    text = "Zoë é\n\nwent to Paris today"
    assert covered(added(files, votes(convert(text), ann=[span(text, "Paris")], bob=[])))["ann"] == [
        [("Paris", "X")]
    ]


def test_so_does_one_that_counts_emoji_as_two(files):
    text = "😀😀 Zoë é\n\n\nwent to Paris today"
    converted = unicodedata.normalize("NFD", text).replace("\n", "\r\n")
    for who in BOTH:
        marked = [list(span(text, words, "L", utf16).values()) for words in ("Zoë", "went", "Paris", "today")]
        files.write(f"d/{who}.jsonl", json_lines({"id": 1, "text": converted, "label": marked}))
    files.add("d")
    assert [words for words, _ in covered(files.added())["ann"][0]] == ["Zoë", "went", "Paris", "today"]


def test_spans_may_nest_and_labels_are_merged_and_mapped(files):
    text = "Bank of England"
    spans = [span(text, text, "ORG"), span(text, "England", "GPE"), span(text, "of", "junk")]
    result = added(
        files,
        votes(text, ann=spans, bob=[span(text, text, "org ")], cy=spans[:1]),
        "v.jsonl",
        "--map",
        "GPE=LOC",
        "--map",
        "junk=",
    )
    assert covered(result)["ann"] == [[(text, "ORG"), ("England", "LOC")]]
    assert result.classes == ["LOC", "ORG"]


@pytest.mark.parametrize(
    "bad",
    [
        {"start": 3, "end": 99},
        {"start": -1, "end": 2},
        {"start": 3, "end": 1},
        {"label": ""},
        {"start": "x"},
        {"text": "Bern"},
    ],
)
def test_a_span_that_cannot_be_placed_is_refused_at_its_line(files, bad):
    message = files.refusal(
        votes("in Rome", ann=[], bob=[span("in Rome", "Rome") | bad]), "v.jsonl", spans=True, label="spans"
    )
    assert message.startswith('v.jsonl, line 2, item "1"')
    assert len(message) < 400


def test_quoted_words_correct_offsets_that_are_off(files):
    result = added(
        files,
        [task([labelled({"start": 4, "end": 8, "label": "L", "text": "Rome"})], [], text="in Rome")],
        "x.json",
    )
    assert covered(result)["ann"] == [[("Rome", "L")]]
    assert result.notes["moved_span"] == 1


def test_all_questions_takes_the_spans_beside_the_others(files):
    def mood(choice):
        return {"from_name": "mood", "type": "choices", "value": {"choices": [choice]}}

    box = {"from_name": "box", "type": "rectanglelabels", "value": {"x": 1, "rectanglelabels": ["A"]}}
    said = files.add(
        files.write("x.json", [task([mood("glad"), labelled(CITY), box], [mood("sad")])]), "--all-questions"
    )
    study = files.study()
    assert (study["mood"].labels, covered(study["ner"])) == (["glad", "sad"], BOTH)
    assert '"box" (regions)' in said


def test_a_machine_that_writes_nonsense_once_marks_nothing_there(files):
    files.write(
        "gpt.jsonl", json_lines({"item": "1", "spans": [CITY]}, {"item": "2", "spans": "I cannot help"})
    )
    content = votes(TEXT, ann=[CITY], bob=[]) + votes("Rio", "2", ann=[], bob=[])
    result = added(files, content, "v.jsonl", "--machine", "gpt.jsonl")
    assert covered(result, "machine_labels") == {"gpt": [[("São Paulo", "LOC")], []]}
    assert result.notes["unread_spans"] == 1


def test_a_machine_with_no_span_that_can_be_read_is_refused(files):
    files.write("gpt.jsonl", json_lines({"item": "1", "spans": ["São Paulo"]}, {"item": "2", "spans": []}))
    content = votes(TEXT, ann=[CITY], bob=[]) + votes("Rio", "2", ann=[], bob=[])
    with pytest.raises(Exception, match=r"gpt\.jsonl, line 1"):
        added(files, content, "v.jsonl", "--machine", "gpt.jsonl")


def test_a_machine_may_be_an_annotator_and_a_column_may_be_each_annotator(files):
    result = added(files, votes(TEXT, ann=[CITY], bob=[], gpt=[CITY]), "v.jsonl", "--machine", "gpt")
    assert (covered(result), covered(result, "machine_labels")) == (BOTH, {"gpt": BOTH["ann"]})
    wide = [
        ("id", "text", "ann", "bob", "cy"),
        (1, TEXT, json.dumps([CITY]), "[]", ""),
        (2, "Rio", "", '[[0, 3, "LOC"]]', ""),
    ]
    assert covered(added(files, delimited(wide), "wide.csv")) == BOTH | {"bob": [[], [("Rio", "LOC")]]}


def test_texts_may_be_in_a_file_of_their_own_or_be_two(files):
    files.write("texts.jsonl", json_lines({"item": 1, "text": f" {TEXT}"}))
    lines = json_lines(
        *(
            {"item": 1, "annotator": who, "spans": [span(f" {TEXT}", "São Paulo", "LOC")] * (who == "ann")}
            for who in BOTH
        )
    )
    assert covered(added(files, lines, "v.jsonl", "--item-file", "texts.jsonl")) == BOTH
    pair = task([labelled(CITY | {"text": "São Paulo"})], []) | {"data": {"title": "A day", "abstract": TEXT}}
    assert covered(added(files, [pair], "x.json")) == BOTH


@pytest.mark.parametrize(
    ("content", "tokens"),
    [
        ("1\tin\tO\n2\tRio\tB-LOC\n", "in Rio"),
        ("0 in IN O\n1 Rio NNP B-LOC\n", "in Rio"),
        ("1 CD O\nRio NNP B-LOC\n", "1 Rio"),
        ("word NN O\nRio NNP B-LOC\n", "word Rio"),
        ('""""\tO\nRio\tB-LOC\n","\tO\n"\tO\n"a"\tO\n', '" Rio , " "a"'),
    ],
)
def test_conll_tokens_are_not_their_numbers_or_a_spreadsheets_quoting(files, content, tokens):
    result = files.read(content, "ann.conll", spans=True, annotator_from="file")
    assert list(result.texts.values()) == [tokens]
    assert covered(result) == {"ann": [[("Rio", "LOC")]]}


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_conll_header_may_stand_apart_and_name_an_annotator_b(files, gap):
    result = added(files, f"token\tA\tB\n{gap}in\tO\tO\nRio\tB-LOC\tO\n", "answers.tsv", "--spans")
    assert covered(result) == {"A": [[("Rio", "LOC")]], "B": [[]]}


@pytest.mark.parametrize(
    "content",
    [
        "id,text,annotator,start,end,label\n1,Al Bo,ann,0,2,NA\n1,Al Bo,bob,NA,NA,NA\n",
        'id,text,annotator,spans\n1,Al Bo,ann,"[[0, 2, ""NA""]]"\n1,Al Bo,bob,NA\n',
    ],
)
def test_a_missing_value_among_spans_is_an_empty_cell(files, content):
    assert covered(added(files, content, "rows.csv", "--spans")) == {"ann": [[("Al", "NA")]], "bob": [[]]}


@pytest.mark.parametrize(("start", "end", "warned"), [(0, 0, None), (1, 0, 2), (0, -1, 2)])
def test_offsets_that_count_from_one_or_include_the_end_are_pointed_out(files, start, end, warned):
    rows = [
        (1, "Anna met Bob", who, a + start, b + end, "P") for who, a, b in [("ann", 0, 4), ("bob", 9, 12)]
    ]
    content = delimited([("id", "text", "annotator", "start", "end", "label"), *rows])
    assert files.read(content, spans=True).notes.get("cut_words") == warned
