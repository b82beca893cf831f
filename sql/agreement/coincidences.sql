-- One row per item and ordered pair of its labels: its part of Krippendorff's coincidence matrix.
with label_counts as (
    select item_id, classes.position, count(*) as votes
    from annotations
    join classes using (label)
    group by item_id, classes.position
),

pairable as (
    select item_id, position, votes, (sum(votes) over (partition by item_id))::integer as item_votes
    from label_counts
    qualify item_votes > 1
)

select
    hash(item_id) as unit,
    one.position as first,
    other.position as second,
    one.votes * (other.votes - (first = second)::integer) / (one.item_votes - 1) as weight,
    one.item_votes
from pairable as one
join pairable as other using (item_id)
where weight > 0
