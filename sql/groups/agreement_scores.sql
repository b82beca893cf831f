-- The scores that group_totals.sql averages into agreement: one row per item, and one per vote.
select
    true as is_for_items,
    item_id,
    null::varchar as annotator_id,
    agreement as score,
    null::double as shuffled_annotators,
    null::double as base_rates
from agreement_levels
where agreement is not null

union all by name

select false as is_for_items, item_id, annotator_id, (annotations.label = majority.label)::double as score
from annotations
join majority_labels as majority using (item_id)
join agreement_levels as levels using (item_id)
semi join annotator_attributes using (annotator_id)
where not majority.is_tie and levels.agreement is not null
