-- One row per row of a model's data map whose item the page holds, with its probability at each epoch.
-- Probabilities are in thousandths, which keeps the page small.
with curves as (
    select
        shown_items.item_id,
        logged.annotator_id,
        list(round(1000 * logged.probability)::integer order by logged.epoch) as epochs
    from epoch_probabilities as logged
    join shown_items using (item_id)
    where logged.model = $model
    group by shown_items.item_id, logged.annotator_id
)

select
    shown_items.item,
    data_maps.annotator_id,
    data_maps.label,
    round(1000 * data_maps.confidence)::integer as confidence,
    round(10000 * data_maps.variability)::integer as variability,
    curves.epochs
from data_maps
join shown_items using (item_id)
join curves
    on curves.item_id = data_maps.item_id
    and curves.annotator_id is not distinct from data_maps.annotator_id
where data_maps.model = $model
