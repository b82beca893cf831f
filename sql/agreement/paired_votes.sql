-- Where a dataset has just two annotators: one row per item that both labelled.
select
    hash(item_id) as unit,
    arg_min(classes.position, annotator_id) as first,
    arg_max(classes.position, annotator_id) as second
from annotations
join classes using (label)
where (select count(distinct annotator_id) from annotations) = 2
group by item_id
having count(*) = 2
