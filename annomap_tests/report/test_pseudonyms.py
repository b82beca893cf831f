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
