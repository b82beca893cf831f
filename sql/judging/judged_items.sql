-- One row per item, numbered from 0: the positions of its gold and recoded labels, or -1.
with given as (
    select
        reference_labels.item_id,
        max(classes.position) filter (reference_labels.kind = 'gold') as adjudicated,
        max(classes.position) filter (reference_labels.kind = 'corrected') as corrected
    from reference_labels
    inner join classes using (label)
    group by reference_labels.item_id
)

select
    item_id,
    row_number() over (order by item_id) - 1 as item,
    given.adjudicated,
    coalesce(given.adjudicated, if(majority_labels.is_tie, null, classes.position), -1) as gold,
    coalesce(given.corrected, -1) as corrected
from majority_labels
inner join classes using (label)
left join given using (item_id)
order by item
