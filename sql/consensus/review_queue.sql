-- One row per item: its place in the review queue, what kind of case it is, and why.
with ranks as (
    select
        item_id,
        row_number() over queue as rank,
        sum(probability_wrong) over (queue rows unbounded preceding) as expected_changes
    from label_risks
    window queue as (order by probability_wrong desc, is_trusted, item_id)
),

-- One row per item and camp. Annotators in no camp form one more group.
blocs as (
    select
        annotations.item_id,
        voters.camp,
        count(*) as votes,
        count_if(annotations.label <> risks.label) as against,
        count_if(annotations.label <> risks.label and voters.is_spammer) as spam_against,
        count_if(annotations.label = risks.label and voters.is_spammer) as spam_for,
        count_if(annotations.label <> risks.label and voters.topic = items.topic) as dissent_against
    from annotations
    join label_risks as risks using (item_id)
    join items using (item_id)
    join (
        select annotator_id, camp, topic, verdict in ('random', 'constant') as is_spammer
        from annotator_reports
    ) as voters using (annotator_id)
    group by annotations.item_id, voters.camp
),

tallies as (
    select
        item_id,
        sum(votes)::integer as votes,
        sum(against)::integer as against,
        sum(spam_against)::integer as spam_against,
        sum(spam_for)::integer as spam_for,
        coalesce(sum(dissent_against), 0) > 0 as has_dissenter,
        bool_or(camp is not null and against >= 2 and 2 * against > votes)
        and bool_or(camp is not null and 2 * against < votes) as splits_camps
    from blocs
    group by item_id
),

-- Items whose most frequent labels are level, so that the majority label was picked by a hash.
ties as (
    select item_id
    from (
        select item_id, count(*) as votes
        from annotations
        group by item_id, label
        qualify votes = max(votes) over (partition by item_id)
    )
    group by item_id
    having count(*) > 1
),

-- The models' mean confidence in the label, and whether one that knows the annotators learnt another.
dynamics as (
    select
        item_id,
        avg(maps.confidence) filter (where maps.annotator_id is null and maps.label = risks.label) as confidence,
        bool_or(maps.annotator_id is not null and maps.label <> risks.label and maps.confidence > 0.9)
            as learnt_minority
    from data_maps as maps
    join label_risks as risks using (item_id)
    group by item_id
),

cases as (
    select
        risks.*,
        tallies.* exclude (item_id),
        top.label as consensus_label,
        top.probability as consensus_probability,
        dynamics.confidence,
        coalesce(dynamics.confidence < 0.5, false) as is_hard,
        coalesce(dynamics.learnt_minority, false) as learnt_minority
    from label_risks as risks
    join tallies using (item_id)
    join (select item_id, label, probability from consensus where is_top) as top using (item_id)
    left join dynamics using (item_id)
),

verdicts as (
    select
        *,
        case
            when is_trusted then 'settled'
            when splits_camps then 'honest disagreement'
            when consensus_label <> label and probability_outvoted > if(is_hard, 0.5, 0.7)
                then 'majority label suspect'
            when votes = 1 then 'too few votes'
            when votes = 2 and (probability_outvoted > 0.2 or probability_contested > 0.5) then 'too few votes'
            when against = 0 then 'settled'
            when probability_outvoted > 0.2 then 'honest disagreement'
            when spam_against = against then 'minority vote suspect'
            when probability_contested > 0.5 or has_dissenter or is_hard or learnt_minority
                then 'honest disagreement'
            else 'minority vote suspect'
        end as verdict
    from cases
)

select
    item_id,
    rank,
    label,
    consensus_label,
    probability_wrong,
    expected_changes,
    verdict,
    concat_ws(
        ' ',
        case
            when votes = 1 and against = 0 then format('The only vote is for "{}".', label)
            else format('{} of {} votes {} for "{}".', votes - against, votes, if(votes - against = 1, 'is', 'are'), label)
        end,
        if(not is_trusted and item_id in (select item_id from ties), 'It is a tie, settled by lot.', null),
        case
            when is_trusted then 'It is a trusted label.'
            else format(
                'Weighing the voters and the item, {:.0f}% of the crowd would choose "{}".',
                100 * consensus_probability,
                consensus_label
            )
        end,
        case
            when is_trusted then null
            when splits_camps then 'The vote divides along the camps.'
            when verdict = 'majority label suspect' then 'Another label would probably win a larger vote.'
            when verdict = 'too few votes' then 'More votes are needed to tell.'
            when verdict = 'minority vote suspect' then 'The item looks clear, so the rest may be slips.'
            when verdict = 'settled' then null
            when has_dissenter then 'A minority vote is from someone who steadily dissents on this topic.'
            when probability_contested > 0.5 or probability_outvoted > 0.2
                then 'A larger vote would probably be split too.'
            when learnt_minority then 'A model that knows the annotators learnt the minority view.'
        end,
        if(spam_for > 0 and verdict <> 'settled', format('Likely spammers cast {} of the votes for "{}".', spam_for, label), null),
        if(spam_against > 0, format('Likely spammers cast {} of the votes against "{}".', spam_against, label), null),
        if(confidence is null, null, format('On the data map, confidence in the label is {:.2f}.', confidence))
    ) as reason
from verdicts
join ranks using (item_id)
order by rank
