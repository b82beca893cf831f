-- One row per vote on an item that has several: its class or, on a scale, its value. Named steps count from 1.
select
    item_id,
    annotator_id,
    if(is_ordinal, null, label) as label,
    if(is_ordinal, coalesce(exact.value, classes.value, position + 1), null) as value
from annotations
join classes using (label)
left join (select item_id, rater as annotator_id, value from ratings where role = 'vote') as exact
    using (item_id, annotator_id)
qualify count(*) over (partition by item_id) > 1
