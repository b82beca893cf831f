-- One row per vote: whether a person has settled its item, and for another label. On a slider, that is one
-- which is over a tenth of the votes' range away.
with numbers as (
    select item_id, rater as annotator_id, value, (max(value) over () - min(value) over ()) / 10 as tolerance
    from ratings
    where dataset = $dataset and role = 'vote'
),

remarks as (
    select item_id, list(distinct concat_ws(': ', cause, note)) as notes
    from reviews
    where dataset = $dataset and standing = 'settles' and coalesce(cause, note) is not null
    group by item_id
)

select
    annotator_id,
    item_id,
    -- The id of a pair can name its systems.
    coalesce(given_id, item_id) as name,
    coalesce(format('{:g}', value), annotations.label) as vote,
    final_labels.label,
    source <> 'votes' and verdict = 'settled' as is_checked,
    is_checked and coalesce(abs(value - try_cast(final_labels.label as double)) > tolerance, vote <> final_labels.label)
        as is_overruled,
    if(is_overruled, text, null) as text,
    notes
from annotations
join final_labels using (dataset, item_id)
join items using (dataset, item_id)
left join pairs using (dataset, item_id)
left join numbers using (item_id, annotator_id)
left join remarks using (item_id)
where dataset = $dataset
