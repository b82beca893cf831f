-- One row per band of agreement that holds an item, the highest first.
select
    case
        when votes = 1 then 'A single vote'
        when agreement = 1 then 'Unanimous'
        when agreement >= 0.8 then '80% or more'
        when agreement > 0.5 then 'Over half, under 80%'
        else 'Half or less'
    end as band,
    count(*) as items
from agreement_levels
group by band
order by min(votes) = 1, max(agreement) desc
