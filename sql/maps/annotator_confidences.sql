-- One row per annotator: a Multi-GT model's mean confidence in their training votes.
with votes as (
    select
        annotator_id,
        maps.confidence,
        controls.confidence_shuffled_annotators as shuffled,
        controls.confidence_base_rates as base_rates,
        not maps.is_held_out as is_trained,
        is_trained and not majority.is_tie and maps.label <> majority.label as is_minority
    from data_maps as maps
    join majority_labels as majority using (item_id)
    left join control_confidences as controls using (item_id, annotator_id)
    where annotator_id is not null
)

select
    annotator_id,
    count(*) as votes,
    avg(votes.confidence) filter (where is_trained) as confidence,
    avg(shuffled) filter (where is_trained) as confidence_shuffled_annotators,
    avg(base_rates) filter (where is_trained) as confidence_base_rates,
    count(*) filter (where is_minority) as minority_votes,
    avg(votes.confidence) filter (where is_minority) as minority_confidence,
    avg(shuffled) filter (where is_minority) as minority_confidence_shuffled_annotators,
    avg(base_rates) filter (where is_minority) as minority_confidence_base_rates
from votes
group by annotator_id
