-- One row per annotator who could take more work: nobody suspects them, and they
-- worked in one of the last two rounds. Their weight grows with how much they do and how often they are right.
with recent as (
    select distinct annotator_id
    from vote_rounds
    where dataset = $dataset and position >= (select max(position) - 1 from vote_rounds where dataset = $dataset)
),

work as (
    select annotator_id, count(*) as votes
    from annotations
    where dataset = $dataset
    group by annotator_id
),

judged as (
    select annotator_id, agreement_with_others, spam_probability
    from annotator_reports
    where dataset = $dataset
    union all
    select rater, greatest(correlation, 0), spam_probability
    from rater_scales
    where dataset = $dataset and role = 'annotator' and verdict <> 'reversed'
)

select annotator_id, work.votes * (0.01 + agreement_with_others) ** 2 as weight
from judged
join work using (annotator_id)
where spam_probability < 0.5 and (annotator_id in (from recent) or not exists (from recent))
order by weight desc, annotator_id
