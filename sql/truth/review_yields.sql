-- One row per review budget: how many wrong labels that share of the queue should hold.
with budgets as (
    select budget, ceil(round(budget * total, 6))::bigint as items, mean_error
    from (select unnest($budgets::double[]) as budget)
    cross join (select count(*) as total, avg(probability_error) as mean_error from review_queue)
),

yields as (
    select
        budget,
        items,
        sum(probability_error) as expected_errors,
        1.96 * sqrt(sum(probability_error * (1 - probability_error))) as margin,
        items * mean_error as expected_errors_at_random
    from budgets
    join review_queue on review_queue.rank <= budgets.items
    group by budget, items, mean_error
)

select
    budget,
    items,
    greatest(expected_errors - margin, 0) as ci_low,
    least(expected_errors + margin, items) as ci_high,
    expected_errors,
    expected_errors_at_random
from yields
order by budget
