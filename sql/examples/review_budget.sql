-- If I review the top of the queue, how many wrong labels should I find?
select dataset, budget, items, expected_errors, expected_errors_at_random
from review_yields
order by dataset, budget
