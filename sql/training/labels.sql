-- One row per item, in the shape of training_votes: its gold label, or else its majority label.
with gold as (
    select item_id, label
    from reference_labels
    where kind = 'gold'
)

select
    (row_number() over (order by items.item_id) - 1)::integer as item,
    0 as annotator,
    classes.position as label
from items
inner join majority_labels on majority_labels.item_id = items.item_id
left join gold on gold.item_id = items.item_id
inner join classes on classes.label = coalesce(gold.label, majority_labels.label)
order by item
