-- One row per training row of one model whose item has an agreement level.
select
    hash(item_id) as unit,
    maps.confidence,
    controls.confidence_shuffled_annotators,
    controls.confidence_base_rates,
    levels.agreement,
    case when not majority.is_tie then maps.label = majority.label end as is_majority
from data_maps as maps
join agreement_levels as levels using (item_id)
join majority_labels as majority using (item_id)
left join control_confidences as controls using (model, item_id, annotator_id)
where model = $model and not maps.is_held_out and levels.agreement is not null
