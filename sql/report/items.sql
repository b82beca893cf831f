-- One row per item that a report's page holds: all of them if they fit in $page_bytes, else the first
-- $queue_head of the review queue and a random sample of the rest.
with described as (
    select
        items.item_id,
        case when $texts then left(items.text, $text_length) end as text,
        items.topic,
        items.is_held_out,
        majority_labels.label,
        agreement_levels.votes,
        agreement_levels.agreement,
        review_queue.rank,
        review_queue.consensus_label,
        review_queue.probability_wrong,
        review_queue.verdict,
        review_queue.reason,
        length(items.text) > $text_length as is_clipped
    from items
    join majority_labels using (item_id)
    join agreement_levels using (item_id)
    left join review_queue using (item_id)
),

weighed as (
    select
        item_id,
        case when rank <= $queue_head then rank end as head_rank,
        $item_bytes + votes * $vote_bytes
            + strlen(concat(left(item_id, $id_length), text, reason)) as bytes
    from described
),

kept as (
    select item_id
    from weighed
    qualify sum(bytes) over (order by head_rank nulls last, md5_number(item_id), item_id) - bytes < $page_bytes
)

select
    item_id,
    coalesce(rank, row_number() over (order by md5_number(item_id), item_id)) as number,
    text || case when is_clipped then '…' else '' end as text,
    topic,
    is_held_out,
    label,
    agreement,
    consensus_label,
    probability_wrong,
    verdict,
    reason
from described
semi join kept using (item_id)
order by number
