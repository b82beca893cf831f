-- One row per held-out item with two votes or more: the chance of two votes differing, by the model and as seen.
with label_counts as (
    select item_id, count(*) as votes
    from annotations
    group by item_id, label
),

seen as (
    select item_id, 1 - sum(votes * (votes - 1)) / (sum(votes) * (sum(votes) - 1)) as disagreement
    from label_counts
    group by item_id
    having sum(votes) > 1
),

doubts as (
    select item_id, 1 - sum(probability * probability) as doubt
    from item_predictions
    group by item_id
)

select doubt, disagreement
from doubts
join seen using (item_id)
join items using (item_id)
where is_held_out
order by doubt, item_id
