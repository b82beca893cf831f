-- One row per item of a multi-label question: its text, its inferred tags, and for each of $datasets, which
-- are its tags, the share of annotators who would give it.
with shares as (
    select item_id, list(probability order by list_position($datasets::varchar[], dataset)) as soft_label
    from consensus
    where list_contains($datasets::varchar[], dataset) and label = 'present'
    group by item_id
)

select item_id, text, tags, $tags::varchar[] as all_tags, soft_label, is_held_out
from inferred_tags
join shares using (item_id)
join items using (item_id)
where inferred_tags.dataset = $question and items.dataset = ($datasets::varchar[])[1]
order by item_id
