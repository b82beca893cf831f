-- One row per item that a report's page holds: all of them if they fit in $page_bytes, else the first
-- $queue_head of the review queue, the suspect majorities, the themes' examples, and a random sample of the rest.
with described as (
    select
        items.item_id,
        case
            when not $texts then null
            when length(items.text) > $text_length then concat(
                left(items.text, $text_length // 2),
                format(' […{:,} characters are left out of this page and its search…] ', length(items.text) - $text_length),
                right(items.text, $text_length // 2)
            )
            else items.text
        end as text,
        items.topic,
        items.is_held_out,
        review_queue.label,
        agreement_levels.votes,
        agreement_levels.agreement,
        review_queue.rank,
        review_queue.probability_error,
        review_queue.verdict,
        review_queue.reason
    from items
    join agreement_levels using (item_id)
    left join review_queue using (item_id)
),

examples as (
    select unnest(examples) from disagreement_themes
    union
    select unnest(examples) from labeller_themes
),

weighed as (
    select
        item_id,
        case
            when rank <= $queue_head or verdict = 'majority label suspect' then rank
            when item_id in (from examples) then $queue_head
        end as head_rank,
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
    text,
    topic,
    is_held_out,
    label,
    agreement,
    probability_error,
    verdict,
    reason
from described
semi join kept using (item_id)
order by number
