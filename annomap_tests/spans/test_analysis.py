import json
from itertools import combinations

import polars as pl
import pytest

from annomap_assets.analysis.spans import raters
from annomap_assets.analysis.spans.agreement import agreement_rows, compared
from annomap_assets.analysis.spans.inference import infer
from annomap_assets.analysis.spans.marks import SPAN, WORD
from annomap_tests.spans.crowds import best_threshold, characters, crowd, f1, marks_of


def on(text, item="1", **answers):
    return [
        {
            "item": item,
            "text": text,
            "annotator": who,
            "spans": [dict(zip(("start", "end", "label"), each, strict=True)) for each in spans],
        }
        for who, spans in answers.items()
    ]


def agreement(votes):
    marks = marks_of(votes)
    return {(row["label"], row["coefficient"]): row for row in agreement_rows(marks, compared(marks))}


def kept(votes):
    return set(infer(marks_of(votes)).filter("is_kept")[SPAN].rows())


def answers_of(votes):
    rows = [(vote["item"], vote["annotator"], json.dumps(vote["spans"])) for vote in votes]
    return pl.DataFrame(rows, ["item_id", "annotator_id", "label"], orient="row")


def test_vowel_signs_and_joiners_part_no_word():
    words = ["كَتَبَ", "می\u200cرود", "שָׁלוֹם", "किताब", "👩🏽\u200d🚒", "❤️", "武"]
    assert WORD.findall(" ".join(words)) == words


def test_unitized_alpha_matches_krippendorffs_worked_example():
    """Krippendorff (2004), whose continuum runs from 150 to 450."""
    units = {
        "i": [(225, 70, "c"), (370, 30, "c"), (180, 60, "k"), (300, 50, "k")],
        "j": [(220, 80, "c"), (355, 20, "c"), (400, 20, "c"), (180, 60, "k"), (300, 50, "k")],
    }
    found = agreement(
        on(
            "x" * 300,
            **{
                who: [(at - 150, at - 150 + size, label) for at, size, label in each]
                for who, each in units.items()
            },
        )
    )
    values = [found[label, "alpha_unitized"]["value"] for label in ("c", "k", None)]
    assert values == pytest.approx([0.7286, 1, 0.8591], abs=5e-4)


def test_f1_is_pooled_over_pairs_and_matches_each_span_once():
    votes = on(
        "x" * 30,
        a=[(0, 10, "P"), (20, 22, "P")],
        b=[(0, 4, "P"), (5, 10, "P"), (20, 22, "Q")],
        c=[(0, 10, "P")],
        d=[],
    )
    found = agreement(votes + on("xx", "2", a=[(0, 1, "P")]))
    exact = found[None, "f1_exact"]
    assert (exact["value"], found[None, "f1_overlap"]["value"]) == pytest.approx((2 / 18, 6 / 18))
    assert [exact[f"differ_on_{each}"] for each in ("marking", "edges", "label")] == pytest.approx(
        [8 / 18, 6 / 18, 2 / 18]
    )


def test_exact_f1_equals_a_plain_count_and_its_interval_holds_it():
    votes, hits, spans = crowd(60)[0], 0, 0
    for one, other in combinations(votes, 2):
        if one["item"] == other["item"]:
            hits += 2 * sum(each in other["spans"] for each in one["spans"])
            spans += len(one["spans"]) + len(other["spans"])
    found = agreement(votes)
    assert found[None, "f1_exact"]["value"] == pytest.approx(hits / spans)
    assert all(row["ci_low"] < row["value"] < row["ci_high"] for row in found.values())


def test_short_spans_beat_the_best_threshold_whatever_the_order_of_the_votes():
    votes, truth = crowd(200)
    assert f1(found := kept(votes), truth) > best_threshold(votes, truth) + 0.02
    assert kept(votes[::-1]) == found


def test_long_spans_beat_it_in_their_edges_and_in_what_they_cover():
    votes, truth = crowd(60, (6, 30), sloppy=0.5, words=250, each=6, people=20)
    assert f1(found := kept(votes), truth) > best_threshold(votes, truth) + 0.1
    assert f1(characters(found), characters(truth)) > best_threshold(votes, truth, characters)


def test_long_spans_are_right_about_as_often_as_their_chances_say():
    votes, truth = crowd(200, (6, 30), sloppy=0.5, words=250, each=6, people=30)
    final = infer(marks_of(votes)).filter("is_kept")
    precision = len(truth & set(final[SPAN].rows())) / final.height
    assert final["probability"].mean() == pytest.approx(precision, abs=0.05)


def test_what_everyone_marks_is_kept_whole_even_if_it_nests_or_has_no_spaces():
    nested = [(0, 15, "ORG"), (8, 15, "LOC"), (8, 15, "GPE")]
    votes = on("Bank of England said", a=nested, b=nested, c=nested[:2]) + on(
        "我们在武汉生活", "2", a=[(3, 5, "LOC")], b=[(3, 5, "LOC")], c=[(2, 5, "LOC")]
    )
    assert kept(votes + on("Nothing here", "3", a=[], b=[])) == {
        *(("1", *each) for each in nested),
        ("2", 3, 5, "LOC"),
    }


def test_a_stray_mark_that_everyone_else_passed_over_leaves_nothing():
    assert kept(on("a b c d e", a=[(0, 1, "P")], b=[], c=[], d=[])) == set()


def test_the_words_never_overrule_everyone():
    place, person = [(3, 13, "LOC")], [(3, 13, "PER")]
    usual = [vote for at in range(300) for vote in on("in Washington today", str(at), a=place, b=place)]
    assert ("x", *person[0]) in kept(usual + on("in Washington today", "x", a=person, b=person))


def test_the_words_neither_add_to_careful_annotators_nor_rule_out_their_spans():
    place = [(3, 7, "LOC")]
    usual = [vote for at in range(300) for vote in on("in Rome today", str(at), a=place, b=place)]
    odd = on("in Rome today", "none", a=[], b=[]) + on("in Rome today", "rare", a=[(3, 7, "rare")])
    final = infer(marks_of(usual + odd)).filter("is_kept", pl.col("item_id").is_in(["none", "rare"]))
    assert final[SPAN].rows() == [("rare", 3, 7, "rare")]
    assert final["probability"].item() > 0.4


@pytest.mark.parametrize("seed", range(2))
def test_an_unlikely_span_is_final_only_if_people_chose_its_edges_and_its_label(seed):
    marks = marks_of(crowd(100, (2, 12), sloppy=0.4, each=2, seed=seed)[0])
    unlikely = infer(marks).filter("is_kept", pl.col("probability") < 0.5)
    assert unlikely.height
    for part in SPAN[1:]:
        assert unlikely.join(marks.spans, on=["item_id", part], how="anti").is_empty()


def test_a_lone_annotators_spans_stay_as_they_are():
    votes, _ = crowd(100, each=1)
    assert kept(votes) == set(marks_of(votes).spans[SPAN].rows())


def test_each_planted_habit_is_named_and_nobody_else():
    habits = {"lazy": (0.7, 0.15, 0.1), "eager": (0.2, 0.8, 0.1), "loose": (0.2, 0.15, 0.7)}
    usual = {f"p{at}": (0.2, 0.15, 0.1) for at in range(7)}
    votes, _ = crowd(200, people=0, each=5, habits=usual | habits)
    rows = raters.rater_rows(answers_of(votes), infer(marks_of(votes)).filter("is_kept"), "annotator")
    named = {row["rater"]: row["verdict"] for row in rows if row["verdict"] != "like the others"}
    assert named == {"lazy": "misses spans", "eager": "marks too much", "loose": "edges differ"}


def test_a_machine_and_a_person_are_scored_against_the_same_others():
    first, second = (0, 2, "P"), (3, 5, "P")
    marks = marks_of(on("Al Bo", a=[first], b=[first, second], c=[first, second]))
    row = next(raters.comparison_rows(marks, answers_of(on("Al Bo", gpt=[first, second]))))
    assert [row[each] for each in ("f1_together", "annotator_f1", "labeller_f1")] == pytest.approx(
        [2 / 3, 2 / 3, 1]
    )


@pytest.mark.parametrize(("name", "exact", "least"), [("ner", 0.5373, 0.79), ("oei", 0.2032, 0.592)])
def test_real_crowds_against_their_experts(corpora, name, exact, least):
    votes, experts = (
        list(map(json.loads, (corpora / "spans" / name / f"{part}.jsonl").read_text().splitlines()))
        for part in ("votes", "truth")
    )
    truth = {(row["item"], *each.values()) for row in experts for each in row["spans"]}
    final = infer(marks_of(votes)).filter("is_kept")
    found = set(final[SPAN].rows())
    assert agreement(votes)[None, "f1_exact"]["value"] == pytest.approx(exact, abs=5e-5)
    assert f1(found, truth) >= least
    assert final["probability"].mean() == pytest.approx(len(found & truth) / len(found), abs=0.05)
