-- One row per item: its text, its final label, and how the votes went and would go.
-- With a region, only the items that a Single-GT model's map puts there.
with label_counts as (
    select item_id, label, count(*) as votes
    from annotations
    where dataset = $dataset
    group by item_id, label
),

-- A label that a person has settled is the soft label too.
distributions as (
    select
        item_id,
        list(
            if(source <> 'votes' and verdict = 'settled', (consensus.label = final_labels.label)::double, consensus.probability)
            order by position
        ) as soft_label,
        list(coalesce(votes, 0) order by position) as vote_counts
    from consensus
    join classes using (dataset, label)
    left join label_counts using (item_id, label)
    join final_labels using (dataset, item_id)
    where dataset = $dataset
    group by item_id
),

region_items as (
    select item_id
    from data_maps
    where dataset = $dataset and model = $model::varchar and region = $region::varchar
)

select
    item_id,
    text,
    position::bigint as label,
    final_labels.label as label_text,
    soft_label,
    vote_counts,
    is_held_out,
    probability,
    source,
    verdict,
    final_labels.split
from final_labels
join classes using (dataset, label)
join items using (dataset, item_id)
join distributions using (item_id)
where dataset = $dataset and verdict <> 'unusable'
    and ($region::varchar is null or item_id in (select item_id from region_items))
order by item_id
