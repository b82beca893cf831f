-- One row per training row of a model's data map, in a random order that repeats, up to $most.
select
    round(variability, 4) as variability,
    round(confidence, 4) as confidence,
    round(final_probability, 3) as final_probability
from data_maps
where model = $model and not is_held_out
order by hash(item_id, annotator_id), item_id, annotator_id
limit $most
