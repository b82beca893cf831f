-- One row per review budget: how many labels reviewing that share of the queue should change.
with queue as (
    select
        probability_wrong,
        row_number() over (order by probability_wrong desc) as rank -- Equal risks are interchangeable here.
    from label_risks
),

budgets as (
    select budget, ceil(round(budget * total, 6))::bigint as items, mean_risk
    from (select unnest($budgets::double[]) as budget)
    cross join (select count(*) as total, avg(probability_wrong) as mean_risk from label_risks)
),

yields as (
    select
        budget,
        items,
        sum(probability_wrong) as expected_changes,
        1.96 * sqrt(sum(probability_wrong * (1 - probability_wrong))) as margin,
        items * mean_risk as expected_changes_at_random
    from budgets
    join queue on queue.rank <= budgets.items
    group by budget, items, mean_risk
)

select
    budget,
    items,
    expected_changes,
    greatest(expected_changes - margin, 0) as ci_low,
    least(expected_changes + margin, items) as ci_high,
    expected_changes_at_random
from yields
order by budget
