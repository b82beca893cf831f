-- Which labels should I review first, and why?
select dataset, rank, item_id, label, probability_error, verdict, reason, items.text
from review_queue
join items using (dataset, item_id)
where rank <= 20
order by dataset, rank
