-- One row per machine's answer to an item that people labelled, beside the label that it is marked against: a
-- reviewer's or a trusted one, else the gold label that the user gave, else the final label.
select
    labeller,
    item_id,
    machine_labels.label,
    if(source = 'votes', coalesce(gold.label, final_labels.label), final_labels.label) as true_label
from machine_labels
join final_labels using (item_id)
left join (select item_id, label from reference_labels where kind = 'gold') as gold using (item_id)
where verdict <> 'unusable'
order by labeller, item_id
