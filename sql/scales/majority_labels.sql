-- One row per item of an interval question: the point of the scale that is nearest to its mean.
with means as (
    select item_id, round(avg(value), 9) as mean
    from ratings
    where role = 'vote'
    group by item_id
),

nearest as (
    select item_id, label
    from means
    cross join classes
    qualify abs(value - mean) = min(abs(value - mean)) over (partition by item_id)
)

select item_id, arg_min(label, md5_number(item_id || '|' || label)) as label, count(*) > 1 as is_tie
from nearest
group by item_id
