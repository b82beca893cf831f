-- One row per review budget: how many wrong labels that share of the queue should hold, and how many
-- labels a panel from the same crowd would change.
with budgets as (
    select budget, ceil(round(budget * total, 6))::bigint as items, mean_wrong, mean_error
    from (select unnest($budgets::double[]) as budget)
    cross join (
        select count(*) as total, avg(probability_wrong) as mean_wrong, avg(probability_error) as mean_error
        from review_queue
    )
),

yields as (
    select
        budget,
        items,
        sum(probability_wrong) as expected_changes,
        1.96 * sqrt(sum(probability_wrong * (1 - probability_wrong))) as margin,
        items * mean_wrong as expected_changes_at_random,
        sum(probability_error) as expected_errors,
        items * mean_error as expected_errors_at_random
    from budgets
    join review_queue on review_queue.rank <= budgets.items
    group by budget, items, mean_wrong, mean_error
)

select
    budget,
    items,
    expected_changes,
    greatest(expected_changes - margin, 0) as ci_low,
    least(expected_changes + margin, items) as ci_high,
    expected_changes_at_random,
    expected_errors,
    expected_errors_at_random
from yields
order by budget
