from annomap_tests.studies.support import add, mixed_rows, write
from annomap_tests.support import small_project, write_votes


def test_annotators_keep_their_numbers_and_newcomers_take_the_next(annomap):
    def names(annotators):
        write_votes(annomap.folder / "votes.csv", annotators=annotators)
        annomap("run", "--asset", "pseudonyms")
        return {row["annotator_id"]: row["pseudonym"] for row in annomap.rows("from pseudonyms")}

    small_project(annomap)
    first, later = names(8), names(10)
    assert sorted(first.values()) == [f"Annotator {number}" for number in range(1, 9)]
    assert [first[each] for each in sorted(first)] != sorted(first.values())
    assert first.items() <= later.items()
    assert {later["a8"], later["a9"]} == {"Annotator 9", "Annotator 10"}


def test_a_run_warns_when_damage_has_lost_the_numbers(annomap):
    assert "damaged" not in small_project(annomap)("run", "--asset", "pseudonyms")
    (path,) = annomap.folder.rglob("pseudonyms.parquet")
    path.write_bytes(path.read_bytes()[:300])
    assert "pseudonyms was damaged" in annomap("run", "--asset", "pseudonyms")


def test_a_studys_damaged_register_is_made_again_with_the_same_numbers(annomap):
    add(annomap, write(annomap, "v.csv", mixed_rows()), "--all-questions")
    annomap("run", "--asset", "pseudonyms")
    before = annomap.rows("from pseudonyms order by all")
    register = annomap.folder / ".annomap" / "pseudonyms" / "s.parquet"
    for path in (register, *sorted(annomap.folder.rglob("pseudonyms.parquet"))[:-1]):
        path.write_bytes(path.read_bytes()[:100])
    annomap("run", "--asset", "pseudonyms")
    assert annomap.rows("from pseudonyms order by all") == before
