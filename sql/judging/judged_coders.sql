-- One row per annotator, numbered from 0, the busiest first.
select annotator_id, row_number() over (order by count(*) desc, annotator_id) - 1 as coder
from annotations
group by annotator_id
order by coder
