-- Whose votes ignore the text? Disagreeing with the majority is not enough to be listed.
select dataset, annotator_id, votes, verdict, spam_probability, evidence, votes_to_check
from annotator_reports
where verdict in ('random', 'constant', 'gave up', 'probably random', 'probably careless')
order by dataset, spam_probability desc, annotator_id
