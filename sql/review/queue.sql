-- One row per item of each of $datasets: its label, and why it is in the queue.
select dataset, item_id, label, probability_error, verdict, reason
from review_queue
where list_contains($datasets::varchar[], dataset)
