-- One row per item at the top of the review queue, or of those with one $verdict, with empty columns for the
-- reviewer.
with top_items as (
    select item_id, rank, label, consensus_label, probability_wrong, inferred_label, probability_error, verdict, reason
    from review_queue
    where dataset = $dataset and verdict = coalesce($verdict::varchar, verdict)
    order by rank
    limit $top
),

label_counts as (
    select item_id, annotations.label, count(*) as votes
    from annotations
    join top_items using (item_id)
    where dataset = $dataset
    group by item_id, annotations.label
),

tallies as (
    select item_id, string_agg(label || ': ' || votes, '; ' order by votes desc, label) as votes
    from label_counts
    group by item_id
)

select
    rank,
    item_id,
    text,
    null::varchar as reviewed_label,
    null::varchar as reviewer,
    label,
    consensus_label,
    votes,
    round(probability_wrong, 3) as probability_wrong,
    verdict,
    reason,
    inferred_label,
    round(probability_error, 3) as probability_error
from top_items
join tallies using (item_id)
join items using (item_id)
where items.dataset = $dataset
order by rank
