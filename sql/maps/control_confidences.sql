-- One row per vote: its mean probability over the epochs under each control.
select
    item_id,
    annotator_id,
    avg(probability) filter (where control = 'shuffled_annotators') as confidence_shuffled_annotators,
    avg(probability) filter (where control = 'base_rates') as confidence_base_rates
from control_probabilities
group by item_id, annotator_id
