-- One row per item and machine labeller, as positions. An answer that is no class is -2.
select machine_labels.labeller, judged_items.item, coalesce(classes.position, -2) as said
from machine_labels
inner join judged_items using (item_id)
left join classes using (label)
