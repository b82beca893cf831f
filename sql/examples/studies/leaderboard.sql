-- The systems as people rank them side by side, and whether each is clearly ahead of the next.
select dataset, rank, system, round(score, 2) as score, beats_next
from rankings
where labeller is null
order by dataset, league, rank
