"""On real votes, answers for the top of the queue settle those items and leave the rest alone."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from annomap_tests.support import small_project

SLOTS = [word for slot in range(1, 6) for word in ("--label", f"Score{slot}", "--annotator", f"TurkId{slot}")]
CORPORA = {
    "csc": ["--order", "1..6"],
    "politeness": ["--item", "Id", *SLOTS, "--order", "1..25"],
    "hs_brexit": [],
}
TOP = """
    select
        item_id,
        quantile_disc(annotations.label::int, 0.5)::varchar as median,
        if(min(review_queue.label::int) = min(highest), min(lowest), min(highest))::varchar as contrary
    from review_queue
    join annotations using (item_id)
    cross join (select min(label::int) as lowest, max(label::int) as highest from classes)
    where rank <= 50
    group by item_id
"""


@pytest.mark.parametrize("name", CORPORA)
def test_the_other_labels_and_the_agreement_stay(annomap, corpora, name):
    def results():
        annomap("run", "--asset", "final_labels")
        return (
            pl.DataFrame(annomap.rows(f"select {columns} order by all"))
            for columns in (
                "item_id, label, source from final_labels",
                "coefficient, value from agreement_coefficients",
            )
        )

    small_project(annomap, datasets=())("add", corpora / name, "--name", "votes", "--yes", *CORPORA[name])
    (before, agreement), top = results(), pl.DataFrame(annomap.rows(TOP))
    for answer, source in (("contrary", "trusted"), ("median", "review")):
        top.select("item_id", reviewed_label=answer).write_csv(sheet := annomap.folder / f"{source}.csv")
        annomap(
            "add",
            "--name",
            "votes",
            *(["--trusted", sheet] if source == "trusted" else [sheet, "--reviewed"]),
        )
        after, new_agreement = results()
        answered = after.join(top, on="item_id").filter(label=pl.col(answer), source=source)
        assert answered.height == 50
        assert after.join(top, on="item_id", how="anti").equals(before.join(top, on="item_id", how="anti"))
        assert_frame_equal(new_agreement, agreement, rel_tol=1e-12)
