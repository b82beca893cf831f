-- One row per training row: its place on the map, and on the map of one further seed.
with repeated as (
    select item_id, annotator_id, avg(probability) as confidence, stddev_pop(probability) as variability
    from seed_probabilities
    where seed = $seed
    group by item_id, annotator_id
)

select
    hash(maps.item_id) as unit,
    maps.confidence,
    maps.variability,
    repeated.confidence as repeat_confidence,
    repeated.variability as repeat_variability
from data_maps as maps
join repeated on repeated.item_id = maps.item_id and repeated.annotator_id is not distinct from maps.annotator_id
where not maps.is_held_out
