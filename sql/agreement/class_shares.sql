-- One row per class: its share of the votes and of the majority labels.
with vote_counts as (
    select label, count(*) as votes from annotations group by label
),

item_counts as (
    select label, count(*) as items from majority_labels group by label
)

select
    label,
    coalesce(vote_counts.votes, 0) as votes,
    coalesce(vote_counts.votes, 0) / sum(vote_counts.votes) over () as vote_share,
    coalesce(item_counts.items, 0) as items,
    coalesce(item_counts.items, 0) / sum(item_counts.items) over () as item_share
from classes
left join vote_counts using (label)
left join item_counts using (label)
order by classes.position
