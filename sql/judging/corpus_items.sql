-- One row per item that anyone labelled, numbered from 0: those with votes first, as in judged_items.sql.
with every_item as (
    -- An item has no majority label here if all its voters are left out.
    select item_id, topic, text, item_id in (select item_id from majority_labels) as has_votes from items
    union all
    select item_id, topic, text, false as has_votes from unvoted_items where is_machine_answered
),

gold as (
    select reference_labels.item_id, classes.position
    from reference_labels
    inner join classes using (label)
    where reference_labels.kind = 'gold'
),

majorities as (
    select majority_labels.item_id, classes.position
    from majority_labels
    inner join classes using (label)
)

select
    item_id,
    row_number() over (order by every_item.has_votes desc, item_id) - 1 as item,
    every_item.topic,
    length(every_item.text)::double as text_length,
    coalesce(gold.position, -1)::bigint as adjudicated,
    coalesce(majorities.position, -1)::bigint as majority
from every_item
left join gold using (item_id)
left join majorities using (item_id)
order by item
