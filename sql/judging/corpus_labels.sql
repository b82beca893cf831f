-- One row per item and machine labeller, as positions, with or without a human vote.
select machine_labels.labeller, corpus_items.item, classes.position as said, machine_labels.confidence
from machine_labels
inner join corpus_items using (item_id)
inner join classes using (label)
