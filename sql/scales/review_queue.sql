-- One row per item of an interval question: its final label, its place in the review queue, what kind of case it is, and why.
with scale as (
    select max(value) - min(value) as width, greatest(0, 2 - floor(log10(nullif(width, 0))))::integer as places
    from ratings
    where role = 'vote'
),

ranges as (
    select item_id, min(value) as lowest, max(value) as highest
    from ratings
    where role = 'vote'
    group by item_id
),

outliers as (
    select
        item_id,
        arg_max(value, (deviations, value)) as outlier,
        arg_max(others, (deviations, value)) as others
    from outlying_votes
    group by item_id
),

-- One row per reviewed item.
decided as (
    select
        item_id,
        bool_or(standing = 'tied') as is_tied,
        bool_or(standing = 'settles' and label is not null) as is_labelled,
        max(outcome) filter (standing = 'settles') as outcome
    from reviews
    group by item_id
),

verdicts as (
    select
        *,
        format('{:.12g}', if(is_trusted, score, least(greatest(round(score, places), lowest), highest)) + 0) as label,
        case
            when is_labelled then 'review'
            when is_trusted then 'trusted'
            else 'votes'
        end as source,
        case
            when outcome = 'unusable' then 'unusable'
            when is_tied or outcome = 'both fair' then 'honest disagreement'
            when is_trusted then 'settled'
            when outlier is not null then 'minority vote suspect'
            -- Where nobody is seen to agree beyond chance, votes that lie apart may be mere noise.
            when votes >= 3 and spread > width / 5 then if(
                exists (from agreement_coefficients where coefficient = 'alpha_interval' and ci_low > 0),
                'honest disagreement',
                'too few votes'
            )
            when probability_off > 0.25 then 'too few votes'
            else 'settled'
        end as verdict
    from item_scores
    join ranges using (item_id)
    join (select item_id, split from items) using (item_id)
    left join outliers using (item_id)
    left join decided using (item_id)
    cross join scale
)

select
    item_id,
    row_number() over queue as rank,
    label,
    source,
    split,
    probability_off as probability_error,
    sum(probability_off) over (queue rows unbounded preceding) as expected_errors,
    verdict,
    concat_ws(
        ' ',
        case
            when votes = 1 then format('The only vote is {:g}.', lowest)
            when lowest = highest then format('All {} votes are {:g}.', votes, lowest)
            else format('The {} votes run from {:g} to {:g}.', votes, lowest, highest)
        end,
        case
            when is_tied then 'The reviewers differ, so ask one more.'
            when outcome = 'unusable' then 'A reviewer found the item unusable.'
            when outcome = 'both fair' then 'A reviewer found both readings fair.'
            when is_trusted then 'The score is an expert''s or a reviewer''s.'
            when outlier is not null then format(
                'The vote of {:g} lies far from the others, which average {:g}.', outlier, round(others, places) + 0
            )
            when verdict = 'honest disagreement' then 'They lie far apart, and no single one is to blame.'
            when verdict = 'too few votes' then 'More votes are needed to pin the score down.'
        end
    ) as reason
from verdicts
window queue as (order by is_tied is not true, is_trusted or outcome is not null, round(probability_off, 9) desc, item_id)
order by rank
