-- One row per item of the datasets in $datasets, ranked by how many of its labels should prove wrong.
with totals as (
    select
        item_id,
        round(sum(probability_error), 9) as expected_errors,
        count_if(verdict = 'majority label suspect')::integer as suspect,
        coalesce(
            list(dataset order by probability_error desc, dataset) filter (probability_error > 0.25),
            [arg_max(dataset, (probability_error, dataset))]
        ) as doubtful
    from review_queue
    where list_contains($datasets::varchar[], dataset)
    group by item_id
),

texts as (
    select item_id, min(text) as text
    from items
    where list_contains($datasets::varchar[], dataset)
    group by item_id
)

select
    row_number() over (order by expected_errors desc, item_id) as rank,
    item_id,
    text,
    expected_errors,
    suspect,
    doubtful
from totals
join texts using (item_id)
order by rank
