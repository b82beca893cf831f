-- One row per training item with disagreement: how many of its labels one Multi-GT model learnt.
with best_votes as (
    select
        item_id,
        max(maps.confidence) as confidence,
        max(controls.confidence_shuffled_annotators) as shuffled,
        max(controls.confidence_base_rates) as base_rates
    from data_maps as maps
    join agreement_levels as levels using (item_id)
    left join control_confidences as controls using (model, item_id, annotator_id)
    where model = $model and not maps.is_held_out and levels.agreement < 1
    group by item_id, maps.label
)

select
    hash(item_id) as unit,
    sum((confidence > 0.5)::integer)::integer as labels,
    sum((shuffled > 0.5)::integer)::integer as labels_shuffled_annotators,
    sum((base_rates > 0.5)::integer)::integer as labels_base_rates
from best_votes
group by item_id
