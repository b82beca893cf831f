-- One row per training vote that a pair of models is compared on: every minority vote, and
-- every vote on an item that the Single-GT model found hard.
with single_gt as (
    select item_id, label as majority_label, maps.confidence
    from data_maps as maps
    -- Where it learnt a gold label other than the majority's, it says nothing about the majority.
    join majority_labels as majority using (item_id, label)
    join agreement_levels as levels using (item_id)
    where maps.model = $single_gt_model
        and not maps.is_held_out
        and not majority.is_tie
        and levels.agreement is not null
)

select
    model,
    $single_gt_model as single_gt_model,
    item_id,
    hash(item_id) as unit,
    annotator_id,
    single_gt.majority_label,
    maps.label,
    maps.label = single_gt.majority_label as is_majority,
    single_gt.confidence as single_gt_confidence,
    maps.confidence,
    controls.confidence_shuffled_annotators,
    controls.confidence_base_rates
from data_maps as maps
join single_gt using (item_id)
left join control_confidences as controls using (model, item_id, annotator_id)
where model = $model and (not is_majority or single_gt.confidence < 0.5)
