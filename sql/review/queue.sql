-- One row per item of each of $datasets: its label, and why it is in the queue.
select dataset, item_id, final_labels.label, probability_error, review_queue.verdict, reason
from review_queue
join final_labels using (dataset, item_id)
where list_contains($datasets::varchar[], dataset)
