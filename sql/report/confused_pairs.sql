-- One row per example of each pair of classes that annotators mix up most. The examples are the items whose
-- votes split most evenly between the two.
with pooled as (
    select true_label, label, probability, votes
    from confusions
    where annotator_id is null and true_label <> label
),

pairs as (
    select
        there.true_label,
        there.label,
        there.probability,
        back.probability as probability_back,
        (there.votes + back.votes) / (select sum(votes) from pooled) as share_of_errors
    from pooled as there
    join pooled as back on (back.true_label, back.label) = (there.label, there.true_label)
    where (there.probability, there.label) > (back.probability, back.label) and there.probability >= $least_rate
    order by there.votes + back.votes desc, there.true_label, there.label
    limit $pairs
),

splits as (
    select
        pairs.*,
        item_id,
        count_if(annotations.label = pairs.true_label) as votes_true,
        count_if(annotations.label = pairs.label) as votes_other
    from pairs
    join annotations on annotations.label in (pairs.true_label, pairs.label)
    group by all
    having least(votes_true, votes_other) > 0
)

select true_label, label, probability, probability_back, share_of_errors, item_id, text
from splits
join items using (item_id)
qualify row_number() over (
    partition by true_label, label
    order by least(votes_true, votes_other) desc, abs(votes_true - votes_other), md5(item_id)
) <= $examples
order by share_of_errors desc, true_label, label, item_id
