-- One row per item that one more vote would help, the most helped first, with those who have seen it.
with chosen as (
    select item_id, rank, expected_gain
    from next_votes
    where dataset = $dataset and expected_gain > 0 and rank <= $budget
),

texts as (
    select item_id, text from items where dataset = $dataset
    union all
    select item_id, text from unvoted_items where dataset = $dataset
),

voters as (
    select item_id, list(annotator_id) as seen_by
    from annotations
    semi join chosen using (item_id)
    where dataset = $dataset
    group by item_id
)

select item_id, text, coalesce(seen_by, []) as seen_by
from chosen
join texts using (item_id)
left join voters using (item_id)
order by rank
