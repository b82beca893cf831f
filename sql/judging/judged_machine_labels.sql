-- One row per item and machine labeller, as positions.
select machine_labels.labeller, judged_items.item, classes.position as said
from machine_labels
inner join judged_items using (item_id)
inner join classes using (label)
