-- One row per class of the first of $datasets, in order.
select label
from classes
where dataset = ($datasets::varchar[])[1]
order by position
