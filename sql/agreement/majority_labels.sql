-- One row per item: its most frequent label.
with label_counts as (
    select item_id, label, count(*) as votes
    from annotations
    group by item_id, label
),

leading_labels as (
    select item_id, label
    from label_counts
    qualify votes = max(votes) over (partition by item_id)
)

select
    item_id,
    -- The hash settles a tie, so that neither row order nor the alphabet favours a class.
    arg_min(label, md5_number(item_id || '|' || label)) as label,
    count(*) > 1 as is_tie
from leading_labels
group by item_id
