-- One row per item, in the shape of votes.sql: its gold label, or else its majority label.
with gold as (
    select item_id, label from reference_labels where kind = 'gold'
)

select
    (row_number() over (order by item_id) - 1)::integer as item,
    0 as annotator,
    classes.position as label
from items
join majority_labels as majority using (item_id)
left join gold using (item_id)
join classes on classes.label = coalesce(gold.label, majority.label)
order by item
