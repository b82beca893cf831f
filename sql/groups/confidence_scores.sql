-- The scores that group_totals.sql averages into confidence: the map's training rows and, for a
-- Single-GT model, which has no row for a vote, its mean probability of each vote's label.
with grouped_items as (
    select item_id from items where topic is not null
    union
    select item_id from item_targets
)

select
    item_id in (select item_id from grouped_items) as is_for_items,
    item_id,
    annotator_id,
    maps.confidence as score,
    controls.confidence_shuffled_annotators as shuffled_annotators,
    controls.confidence_base_rates as base_rates
from data_maps as maps
left join control_confidences as controls using (item_id, annotator_id)
where not maps.is_held_out and (is_for_items or annotator_id in (select annotator_id from annotator_attributes))

union all by name

select
    false as is_for_items,
    item_id,
    votes.annotator_id,
    avg(exp(log.log_probabilities[classes.position + 1])) as score
from (select item_id, annotator_id, label from annotations semi join annotator_attributes using (annotator_id)) as votes
join classes using (label)
join items using (item_id)
join epoch_probabilities as log using (item_id)
where log.annotator_id is null and not items.is_held_out
group by item_id, votes.annotator_id
