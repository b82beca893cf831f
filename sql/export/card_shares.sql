-- One row per class: the items that have it as their final label, and its votes.
select label, coalesce(items, 0) as items, coalesce(votes, 0) as votes
from classes
left join (select label, count(*) as items from final_labels where dataset = $dataset group by label) using (label)
left join (select label, count(*) as votes from annotations where dataset = $dataset group by label) using (label)
where dataset = $dataset
order by position
