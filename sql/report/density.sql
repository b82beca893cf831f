-- One row per occupied cell of a $cells by $cells grid over a model's whole data map.
select
    least(floor($cells * variability / $widest), $cells - 1)::integer as x,
    least(floor($cells * confidence), $cells - 1)::integer as y,
    count(*) as n
from data_maps
where model = $model
group by x, y
order by x, y
