-- One row per vote, as positions, with the gold label that its item would have without it (-1 for none).
with votes as materialized (
    select judged_items.item, judged_coders.coder, classes.position as said
    from annotations
    inner join judged_items using (item_id)
    inner join judged_coders using (annotator_id)
    inner join classes using (label)
),

label_counts as (
    select item, said, count(*) as votes
    from votes
    group by item, said
),

counts_without_one_vote as (
    select item, own.said, other.said as candidate, other.votes - (own.said = other.said)::int as votes
    from label_counts as own
    inner join label_counts as other using (item)
),

majorities_of_the_others as (
    select
        item,
        said,
        if(max(votes, 2)[1] > coalesce(max(votes, 2)[2], 0), arg_max(candidate, votes), null) as majority
    from counts_without_one_vote
    group by item, said
)

select item, votes.coder, said, coalesce(judged_items.adjudicated, others.majority, -1) as gold
from votes
inner join majorities_of_the_others as others using (item, said)
inner join judged_items using (item)
