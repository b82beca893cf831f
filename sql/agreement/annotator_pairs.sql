-- One row per pair of annotators who share items: Cohen's kappa, plain and quadratically weighted.
with busiest as (
    select annotator_id, (row_number() over (order by count(*) desc, annotator_id))::smallint as seat
    from annotations
    group by annotator_id
    qualify seat <= $most_annotators
),

votes as (
    select hash(item_id) as item, busiest.seat, classes.position
    from annotations
    join busiest using (annotator_id)
    join classes using (label)
),

-- Pairs grow with the square of the votes on an item, so seats are filled while the budget lasts.
pairs_added as (
    select seat, row_number() over (partition by item order by seat) - 1 as pairs
    from votes
),

affordable as (
    select seat
    from pairs_added
    group by seat
    qualify sum(sum(pairs)) over (order by seat) <= $most_vote_pairs
),

kept as (
    select item, seat, position
    from votes
    semi join affordable using (seat)
),

confusion as (
    select one.seat, other.seat as other_seat, one.position as x, other.position as y, count(*) as n
    from kept as one
    join kept as other on one.item = other.item and one.seat < other.seat
    group by one.seat, other_seat, x, y
),

with_margins as (
    select
        *,
        sum(n) over (partition by seat, other_seat, x) as x_total,
        sum(n) over (partition by seat, other_seat, y) as y_total
    from confusion
),

chance as (
    select seat, other_seat, sum(x_total * y_total) as chance_matches
    from (select distinct seat, other_seat, x as position, x_total from with_margins)
    join (select distinct seat, other_seat, y as position, y_total from with_margins)
        using (seat, other_seat, position)
    group by seat, other_seat
),

-- Only whole numbers are summed, so that the order of the rows cannot change a digit.
observed as (
    select
        seat,
        other_seat,
        sum(n)::bigint as items,
        sum(n * (x = y)::integer) / items as raw_agreement,
        sum(n * (x - y) ^ 2) as distance,
        sum(n * (x ^ 2 + y ^ 2)) - 2 * sum(n * x) * sum(n * y) / items as chance_distance,
        min(least(x, y)) < max(greatest(x, y)) as is_defined
    from with_margins
    group by seat, other_seat
)

select
    least(one.annotator_id, other.annotator_id) as annotator_id,
    greatest(one.annotator_id, other.annotator_id) as other_annotator_id,
    items,
    raw_agreement,
    case
        when is_defined then 1 - (1 - raw_agreement) / (1 - coalesce(chance_matches, 0) / items ^ 2)
    end as cohen_kappa,
    case
        when is_defined and (select bool_and(is_ordinal) from classes)
            then 1 - distance / chance_distance
    end as weighted_kappa,
    case when not is_defined then 'Both gave one and the same label to every shared item.' end as reason
from observed
left join chance using (seat, other_seat)
join busiest as one on one.seat = observed.seat
join busiest as other on other.seat = observed.other_seat
