-- One row per vote: the chance that the right answer is another class.
select item_id, annotator_id, label, 1 - inferred_labels.probability as probability_error
from annotations
join inferred_labels using (item_id, label)
