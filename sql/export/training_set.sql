-- One row per item: its text, with the consensus as a hard and as a soft label, and its inferred label if that is built.
-- With a region, only the items that a Single-GT model's map puts there.
with label_counts as (
    select item_id, label, count(*) as votes
    from annotations
    where dataset = $dataset
    group by item_id, label
),

labels as (
    select
        item_id,
        arg_max(position, (is_trusted is true, consensus.is_top)) as label,
        arg_max(consensus.label, (is_trusted is true, consensus.is_top)) as label_text,
        any_value(position) filter (inferred_labels.is_top) as inferred_label,
        list(consensus.probability order by position) as soft_label,
        list(coalesce(votes, 0) order by position) as vote_counts
    from consensus
    join classes using (dataset, label)
    left join inferred_labels using (dataset, item_id, label)
    left join label_risks using (dataset, item_id, label)
    left join label_counts using (item_id, label)
    where dataset = $dataset
    group by item_id
),

region_items as (
    select item_id
    from data_maps
    where dataset = $dataset and model = $model::varchar and region = $region::varchar
)

select item_id, text, label, label_text, soft_label, vote_counts, is_held_out, inferred_label
from items
join labels using (item_id)
where dataset = $dataset and ($region::varchar is null or item_id in (select item_id from region_items))
order by item_id
