-- The machine labellers, best first, with whether each can replace a trained annotator.
select dataset, labeller, rank, metric, value, verdict as replacement_test
from labeller_rankings
join replacement_tests using (dataset, labeller)
where role = 'machine' and epsilon = 0.15 and metric in ('agreement', 'mean_error')
order by dataset, rank, metric
