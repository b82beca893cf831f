from annomap_assets.project.folder import Project
from annomap_assets.project.pseudonyms import pseudonym
from annomap_tests.studies.support import add, mixed_rows, write
from annomap_tests.support import small_project, write_votes


def test_annotators_keep_their_numbers_and_newcomers_take_the_next(annomap):
    def names(annotators):
        write_votes(annomap.folder / "votes.csv", annotators=annotators)
        annomap("run", "--asset", "pseudonyms")
        return {row["annotator_id"]: row["pseudonym"] for row in annomap.rows("from pseudonyms")}

    small_project(annomap)
    first, later = names(8), names(10)
    assert len(set(first.values())) == 8
    assert [first[each] for each in sorted(first)] != sorted(first.values())
    assert first.items() <= later.items()
    assert {numbers(annomap)[each] for each in ("a8", "a9")} == {9, 10}
    assert len(set(names(85).values())) == 85


def numbers(annomap):
    annomap("run", "--asset", "pseudonyms")
    return {row["annotator_id"]: row["number"] for row in annomap.rows("from pseudonyms")}


def test_one_who_leaves_gets_their_number_back_and_nobody_else_takes_it(annomap):
    first = numbers(small_project(annomap))
    last = max(first, key=first.get)
    annomap("add", "--name", "votes", "--exclude", last)
    numbers(annomap)
    write_votes(annomap.folder / "votes.csv", annotators=5)
    assert numbers(annomap)["a4"] == 5
    annomap("add", "--name", "votes", "--include", last)
    assert numbers(annomap) == first | {"a4": 5}


def test_anonymizing_keeps_the_numbers_and_a_lost_key_is_pointed_out(annomap):
    first = numbers(small_project(annomap))
    annomap("add", "--name", "votes", "--anonymize")
    key = Project.load(annomap.folder).secret()
    assert numbers(annomap) == {pseudonym(key, who): number for who, number in first.items()}
    (annomap.folder / ".annomap" / "secret").unlink()
    assert ".annomap/secret" in annomap("run", "--asset", "pseudonyms")


def test_the_numbers_are_lost_only_with_both_copies_and_then_with_a_warning(annomap):
    numbers(small_project(annomap))
    write_votes(annomap.folder / "votes.csv", annotators=12)
    before = numbers(annomap)
    (table,) = annomap.folder.rglob("pseudonyms.parquet")
    table.write_bytes(table.read_bytes()[:300])
    assert numbers(annomap) == before
    for path in (table, annomap.folder / ".annomap" / "pseudonyms" / "votes.parquet"):
        path.write_bytes(path.read_bytes()[:300])
    assert "damaged" in annomap("run", "--asset", "pseudonyms")


def test_a_studys_damaged_register_is_made_again_with_the_same_numbers(annomap):
    add(annomap, write(annomap, "v.csv", mixed_rows()), "--all-questions")
    annomap("run", "--asset", "pseudonyms")
    before = annomap.rows("from pseudonyms order by all")
    register = annomap.folder / ".annomap" / "pseudonyms" / "s.parquet"
    for path in (register, *sorted(annomap.folder.rglob("pseudonyms.parquet"))[:-1]):
        path.write_bytes(path.read_bytes()[:100])
    annomap("run", "--asset", "pseudonyms")
    assert annomap.rows("from pseudonyms order by all") == before
