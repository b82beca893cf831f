-- One row per label of spans: its final spans, and the agreement on it.
with kept as (
    select label, count(*) as spans, count(*) filter (source = 'text') as unmarked, sum(1 - probability) as expected_errors
    from final_spans
    where dataset = $dataset
    group by label
)

select
    label,
    coalesce(kept.spans, 0) as spans,
    coalesce(unmarked, 0) as unmarked,
    coalesce(expected_errors, 0) as expected_errors,
    agreed.value as f1
from classes
left join kept using (label)
left join (from span_agreements where dataset = $dataset and coefficient = 'f1_exact') as agreed using (label)
where classes.dataset = $dataset
order by position
