-- One row: the figures that a dataset's card quotes.
with votes as (
    select item_id, annotator_id, label from annotations where dataset = $dataset
),

label_counts as (
    select item_id, label, count(*) as votes, rank() over (partition by item_id order by count(*) desc) = 1 as leads
    from votes
    group by item_id, label
),

tallies as (
    select item_id, sum(votes)::bigint as votes, list(label) filter (leads) as leaders
    from label_counts
    group by item_id
),

of_items as (
    select
        count(*) as items,
        count(text) as texts,
        sum(votes)::bigint as votes,
        min(votes) as fewest_votes,
        median(votes) as median_votes,
        max(votes) as most_votes,
        count(*) filter (votes = 1) as single,
        count(*) filter (source = 'review') as reviewed,
        count(*) filter (verdict = 'unusable') as unusable,
        count(*) filter (source = 'trusted') as trusted,
        count(*) filter (source = 'votes') as inferred,
        count(*) filter (source = 'votes' and not list_contains(leaders, label)) as overruled,
        count(*) filter (source = 'votes' and list_contains(leaders, label) and len(leaders) > 1) as tied,
        sum(1 - probability) as expected_errors,
        count(*) filter (probability < 0.75) as doubtful,
        count(*) filter (verdict = 'honest disagreement') as disputed
    from final_labels
    join items using (dataset, item_id)
    join tallies using (item_id)
    where dataset = $dataset
),

of_annotators as (
    select count(*) as annotators, min(votes) as least_work, median(votes) as median_work, max(votes) as most_work
    from (select count(*) as votes from votes group by annotator_id)
),

excluded as (
    select count(distinct annotator_id) as excluded_annotators, count(*) as excluded_votes
    from excluded_votes
    where dataset = $dataset
),

ends as (
    select min(value) as lowest, max(value) as highest from ratings where dataset = $dataset and role = 'vote'
),

verdicts as (
    select verdict from annotator_reports where dataset = $dataset
    union all
    select verdict from rater_scales where dataset = $dataset and role = 'annotator'
),

splits as (
    select split, count(*) as items from final_labels where dataset = $dataset and split is not null group by split
)

select
    of_items.*,
    of_annotators.*,
    excluded.*,
    ends.*,
    (select count(distinct annotator_id) from reviews where dataset = $dataset) as reviewers,
    exists (from reviews where dataset = $dataset and annotator_id = 'reviewer') as has_unnamed_reviewers,
    (select count(distinct item_id) from reviews where dataset = $dataset and outcome = 'both fair' and standing = 'settles') as both_fair,
    (select count(*) from verdicts where list_contains($accusing::varchar[], verdict)) as accused,
    (select list({'split': split, 'items': items} order by items desc, split) from splits) as splits,
    (select list(distinct attribute order by attribute) from annotator_attributes where dataset = $dataset) as attributes
from of_items, of_annotators, excluded, ends
