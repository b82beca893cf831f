-- One row per vote: the positions of its item and annotator in the order of their ids, and its class's.
with numbered_items as (
    select item_id, (row_number() over (order by item_id) - 1)::integer as item
    from items
),

numbered_annotators as (
    select annotator_id, (row_number() over (order by annotator_id) - 1)::integer as annotator
    from annotations
    group by annotator_id
)

select item, annotator, classes.position as label
from annotations
inner join numbered_items using (item_id)
inner join numbered_annotators using (annotator_id)
inner join classes using (label)
order by item, annotator
