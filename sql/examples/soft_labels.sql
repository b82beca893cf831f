-- Give me a training set: each item's text, its final label, and how more annotators would vote on it.
with shares as (
    select dataset, item_id, map(list(label order by label), list(probability order by label)) as probabilities
    from consensus
    group by dataset, item_id
)

select dataset, item_id, items.text, label, probabilities
from final_labels
join items using (dataset, item_id)
join shares using (dataset, item_id)
where not items.is_held_out
order by dataset, item_id
