-- One row per item of an interval question: how close together its votes lie. Votes that are split evenly
-- between the two ends give 0.
with distances as (
    select
        item_id,
        abs(value - avg(value) over (partition by item_id)) as distance,
        (max(value) over () - min(value) over ()) / 2 as furthest
    from ratings
    where role = 'vote'
),

closeness as (
    select item_id, round(1 - coalesce(avg(distance / nullif(furthest, 0)), 0), 9) as agreement
    from distances
    group by item_id
)

select item_id, votes, if(levels.agreement is null, null, closeness.agreement) as agreement, entropy
from levels
join closeness using (item_id)
