"""Columns of the types that pandas, Arrow and Hugging Face have, in memory and in their files."""

import uuid

import datasets
import pandas as pd
import polars as pl
import pytest

import annomap as library

IDS = [uuid.UUID(int=number) for number in (1, 1, 2, 2, 3, 3)]
SCALE = ["low", "mid", "high", "top"]


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "id": IDS,
            "coder": list("ababab"),
            "label": pd.Categorical(["low", "mid", "mid", None, "high", "high"], SCALE, ordered=True),
            "month": pd.PeriodIndex(["2026-01"] * 2 + ["2026-02"] * 4, freq="M"),
            "span": pd.IntervalIndex.from_tuples([(0, 5)] * 4 + [(5, 9)] * 2),
        }
    )


def classes(result):
    return result["classes"].sort("position")["label", "is_ordinal"].rows()


@pytest.mark.parametrize("suffix", [None, ".parquet", ".feather"])
def test_uuids_periods_intervals_and_an_order_are_kept(frame, tmp_path, suffix):
    if suffix:
        getattr(frame, f"to_{suffix[1:]}")(path := tmp_path / f"votes{suffix}")
    result = library.analyze(path if suffix else frame, encoder="none", topic="span", round="month")
    items = result.sql("select item_id as stored, topic from items order by all").rows()
    assert items == [(str(IDS[0]), "(0, 5]"), (str(IDS[2]), "(0, 5]"), (str(IDS[4]), "(5, 9]")]
    assert {name[:7] for name in result["vote_rounds"]["round"]} == {"2026-01", "2026-02"}
    assert classes(result) == [(label, True) for label in SCALE]


def test_uuids_come_back_as_they_went_in(frame):
    items = library.analyze(frame, encoder="none")["items"].to_pandas()
    assert len(frame.merge(items, left_on="id", right_on="item_id")) == 6


def test_bins_may_be_unused_or_the_labels(frame):
    frame["bin"] = pd.cut([1, 2, 11, 3, 12, 12], [0, 2, 10, 20])
    assert library.analyze(frame, encoder="none")["annotations"].height == 5
    found = classes(library.analyze(frame, encoder="none", label="bin"))
    assert found == [("(0, 2]", True), ("(2, 10]", True), ("(10, 20]", True)]


def test_each_question_has_its_own_order_and_an_option_overrules_it(frame):
    frame["stars"] = pd.Categorical([1, 3, 3, 3, 1, 1], [3, 2, 1], ordered=True)
    study = library.analyze(frame, encoder="none", question=["label", "stars"])["classes"]
    assert study.sort("dataset", "position")["label"].to_list() == [*SCALE, "3", "2", "1"]
    assert classes(library.analyze(frame, encoder="none", order=SCALE[::-1]))[0] == ("top", True)


def test_a_polars_enum_is_no_scale_and_its_objects_are_ids():
    votes = {
        "id": IDS,
        "coder": list("ababab"),
        "label": pl.Series(list("xyxxyy"), dtype=pl.Enum(["y", "x"])),
    }
    result = library.analyze(pl.DataFrame(votes), encoder="none")
    assert (result["items"].height, classes(result)) == (3, [("x", False), ("y", False)])


def saved(dataset, folder, how):
    if how == "parquet":
        dataset.to_parquet(folder / "votes.parquet")
    elif how == "disk":
        datasets.DatasetDict(train=dataset).save_to_disk(folder)
    return {"memory": dataset, "table": dataset.data.table}.get(how, folder)


@pytest.mark.parametrize("how", ["memory", "table", "parquet", "disk"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_class_labels_have_their_names_and_negative_ones_are_no_votes(tmp_path, how, is_nested):
    label, text = datasets.ClassLabel(names=["no", "yes"]), datasets.Value("string")
    rows = {"id": list("112233"), "annotator": list("ababab"), "label": [0, 1, -1, 1, 0, 0]}
    features = {"id": text, "annotator": text, "label": label}
    if is_nested:
        votes = [
            {"annotator": who, "label": each}
            for who, each in zip(rows["annotator"], rows["label"], strict=True)
        ]
        rows = {"id": list("123"), "votes": [votes[at : at + 2] for at in (0, 2, 4)]}
        features = {"id": text, "votes": datasets.List({"annotator": text, "label": label})}
    dataset = datasets.Dataset.from_dict(rows, datasets.Features(features))
    result = library.analyze(saved(dataset, tmp_path, how), encoder="none")
    assert result["annotations"]["label"].to_list() == ["no", "yes", "yes", "no", "no"]


def test_settings_that_speak_of_a_class_labels_numbers_still_get_numbers(tmp_path):
    dataset = datasets.Dataset.from_dict({"id": list("1122"), "coder": list("abab"), "label": [0, 1, 1, -1]})
    dataset = dataset.cast_column("label", datasets.ClassLabel(names=["no", "yes"]))
    result = library.analyze(saved(dataset, tmp_path, "parquet"), encoder="none", order="0..1")
    assert result["annotations"]["label"].to_list() == ["0", "1", "1"]
