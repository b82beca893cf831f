-- One row per item: how much of the vote its leading label took, and how spread the votes are.
with label_counts as (
    select item_id, count(*) as label_votes
    from annotations
    group by item_id, label
),

shares as (
    select item_id, label_votes, label_votes / sum(label_votes) over (partition by item_id) as share
    from label_counts
),

levels as (
    select
        item_id,
        sum(label_votes)::bigint as votes,
        max(share) as agreement,
        sum(share * ln(1 / share)) / (select ln(greatest(count(*), 2)) from classes) as entropy,
        votes > 1 or $count_single_votes as is_measured
    from shares
    group by item_id
)

select
    item_id,
    votes,
    case when is_measured then agreement end as agreement,
    -- Rounded, so that the order of the sum cannot split equal items into different ranks.
    case when is_measured then round(entropy, 12) end as entropy
from levels
