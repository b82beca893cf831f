-- One row per item of an interval question: its text and its final score.
-- With a region, only the items that a Single-GT model's map puts there.
with region_items as (
    select item_id
    from data_maps
    where dataset = $dataset and model = $model::varchar and region = $region::varchar
)

select
    item_id,
    text,
    final_labels.label::double as label,
    ci_low,
    ci_high,
    votes,
    is_held_out,
    final_labels.label as label_text,
    probability,
    source,
    verdict,
    final_labels.split
from final_labels
join items using (dataset, item_id)
join item_scores using (dataset, item_id)
where dataset = $dataset and verdict <> 'unusable'
    and ($region::varchar is null or item_id in (select item_id from region_items))
order by item_id
