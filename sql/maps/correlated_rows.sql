-- One row per training row of a map whose item has an agreement level: the measures to correlate.
select
    hash(item_id) as unit,
    maps.confidence,
    maps.variability,
    controls.confidence_shuffled_annotators,
    controls.confidence_base_rates,
    levels.agreement,
    levels.entropy,
    silhouettes.silhouette
from data_maps as maps
join agreement_levels as levels using (item_id)
left join silhouettes using (item_id)
left join control_confidences as controls using (item_id, annotator_id)
where not maps.is_held_out and levels.agreement is not null
