-- One row per held-out item and one per held-out vote: its class and the predicted one, as positions.
with held_out as (
    select item_id from items where is_held_out
),

probabilities as (
    select item_id, classes.position, probability
    from item_predictions
    join classes using (label)
    semi join held_out using (item_id)
),

by_item as (
    select item_id, arg_max(position, (probability, -position)) as predicted
    from probabilities
    group by item_id
),

votes as (
    select item_id, annotator_id, classes.position
    from annotations
    join classes using (label)
    semi join held_out using (item_id)
),

losses as (
    -- A probability that underflowed to zero would make the mean infinite.
    select item_id, -avg(ln(greatest(probability, 1e-12))) as cross_entropy
    from votes
    join probabilities using (item_id, position)
    group by item_id
),

last_epochs as (
    select 'none' as control, item_id, annotator_id, log_probabilities
    from epoch_probabilities
    where epoch = (select max(epoch) from epoch_probabilities)
    union all
    select control, item_id, annotator_id, log_probabilities
    from control_probabilities
    semi join (select control, max(epoch) as epoch from control_probabilities group by control) using (control, epoch)
),

top_classes as (
    select control, item_id, annotator_id, list_position(log_probabilities, list_max(log_probabilities)) - 1 as top
    from last_epochs
    semi join held_out using (item_id)
),

by_vote as (
    select
        item_id,
        annotator_id,
        max(top) filter (where control = 'none') as predicted,
        max(top) filter (where control = 'shuffled_annotators') as predicted_shuffled_annotators,
        max(top) filter (where control = 'base_rates') as predicted_base_rates
    from top_classes
    group by item_id, annotator_id
)

select false as is_vote, hash(item_id) as unit, classes.position as actual, by_item.predicted, cross_entropy
from by_item
join losses using (item_id)
join majority_labels as majority using (item_id)
left join (select item_id, label from reference_labels where kind = 'gold') as gold using (item_id)
join classes on classes.label = coalesce(gold.label, majority.label)

union all by name

select
    true as is_vote,
    hash(item_id) as unit,
    votes.position as actual,
    coalesce(by_vote.predicted, by_item.predicted) as predicted,
    by_vote.predicted_shuffled_annotators,
    by_vote.predicted_base_rates
from votes
join by_item using (item_id)
left join by_vote using (item_id, annotator_id)
