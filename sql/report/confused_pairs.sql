-- One row per example of each pair of classes that annotators mix up most. The examples are the items whose
-- votes split most evenly between the two. Whoever ignores the items is left out, since no guideline would help them.
with spammers as (
    select annotator_id from annotator_reports where verdict in (select unnest($spam::varchar[]))
),

attentive as (
    select true_label, label, greatest(sum(if(annotator_id is null, votes, -votes)), 0) as votes
    from confusions
    where annotator_id is null or annotator_id in (from spammers)
    group by true_label, label
),

pooled as (
    -- The one more vote keeps a class that hardly occurs from having a high rate.
    select true_label, label, votes, votes / (1 + sum(votes) over (partition by true_label)) as probability
    from attentive
    qualify true_label <> label
),

pairs as (
    select
        there.true_label,
        there.label,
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
    where annotator_id not in (from spammers)
    group by all
    having least(votes_true, votes_other) > 0
)

select true_label, label, item_id
from splits
qualify row_number() over (
    partition by true_label, label
    order by least(votes_true, votes_other) desc, abs(votes_true - votes_other), md5(item_id)
) <= $examples
order by share_of_errors desc, true_label, label, item_id
