-- One row per item: its final label, its place in the review queue, what kind of case it is, and why.
with label_counts as (
    select item_id, label, count(*) as votes
    from annotations
    group by item_id, label
),

-- One row per reviewed item.
decided as (
    select
        item_id,
        bool_or(standing = 'tied') as is_tied,
        bool_or(standing <> 'outvoted' and label is not null) as is_labelled,
        max(outcome) filter (standing = 'settles') as outcome
    from reviews
    group by item_id
),

finals as (
    select
        item_id,
        inferred_labels.label,
        1 - probability as probability_error,
        case
            when is_labelled then 'review'
            when is_answered then 'trusted'
            else 'votes'
        end as source,
        (coalesce(is_answered, false) or outcome is not null) and is_tied is not true as is_answered,
        coalesce(is_tied, false) as is_tied,
        outcome,
        probability_overturned,
        split
    from inferred_labels
    join label_risks using (item_id)
    join items using (item_id)
    left join decided using (item_id)
    left join (select item_id, true as is_answered from reference_labels where kind = 'trusted') using (item_id)
    where is_top
),

-- One row per item and camp. Annotators in no camp form one more group.
blocs as (
    select
        annotations.item_id,
        voters.camp,
        count(*) as votes,
        count_if(annotations.label <> finals.label) as against,
        count_if(annotations.label <> finals.label and voters.is_spammer) as spam_against,
        count_if(annotations.label = finals.label and voters.is_spammer) as spam_for,
        count_if(annotations.label <> finals.label and voters.topic = items.topic) as dissent_against
    from annotations
    join finals using (item_id)
    join items using (item_id)
    left join (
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

-- The most votes that any other label has.
rivals as (
    select item_id, max(votes) as rival_votes
    from label_counts
    anti join finals using (item_id, label)
    group by item_id
),

verdicts as (
    select
        *,
        votes - against as support,
        votes - spam_for - spam_against as careful_votes,
        -- On a scale, the label can lie between the votes. Only a majority of them is then overruled.
        rival_votes > support and (2 * rival_votes > votes or not is_ordinal) as overrules,
        case
            when outcome = 'unusable' then 'unusable'
            when is_answered and outcome is null then 'settled'
            when is_tied or outcome = 'both fair' or splits_camps then 'honest disagreement'
            when against > 0 and not $is_telling then 'too few votes'
            when overrules then 'majority label suspect'
            when against = 0 then if(probability_error < 0.1 and votes > 1 or votes >= 10, 'settled', 'too few votes')
            when probability_error > 0.25 then if(careful_votes >= 10, 'honest disagreement', 'too few votes')
            when probability_overturned > 0.1 and spam_against < against then 'honest disagreement'
            else 'minority vote suspect'
        end as verdict
    from finals
    join tallies using (item_id)
    join classes using (label)
    left join rivals using (item_id)
)

select
    item_id,
    row_number() over queue as rank,
    verdicts.label,
    probability_error,
    sum(probability_error) over (queue rows unbounded preceding) as expected_errors,
    source,
    split,
    verdict,
    concat_ws(
        ' ',
        case
            when votes = 1 and against = 0 then format('The only vote is for "{}".', verdicts.label)
            else format('{} of {} votes {} for "{}".', support, votes, if(support = 1, 'is', 'are'), verdicts.label)
        end,
        case
            when is_tied then 'The reviewers differ, so ask one more.'
            when outcome = 'unusable' then 'A reviewer found the item unusable.'
            when outcome = 'both fair' then 'A reviewer found both readings fair.'
            when source = 'review' then 'A reviewer chose it.'
            when source = 'trusted' then 'It is a trusted label.'
            when support = 0 then 'It lies between the votes.'
            when support = rival_votes then 'It is a tie, settled by who voted and by the item.'
        end,
        case
            when is_answered or is_tied or verdict = 'settled' then null
            when splits_camps then 'The vote divides along the camps.'
            when verdict = 'majority label suspect' then format(
                'Going by {} and by the item, the majority is probably mistaken.',
                if(exists (from annotator_reports), 'who voted', 'the usual mistakes')
            )
            when verdict = 'minority vote suspect' then 'The label is probably right, and the rest are slips.'
            when verdict = 'honest disagreement' then format(
                'More annotators would be split too: about {:.0f}% would choose it.', 100 * consensus.probability
            )
            else 'More votes, or a review, are needed to tell.'
        end,
        if(has_dissenter and verdict <> 'settled', format('Someone who steadily dissents on this topic voted against "{}".', verdicts.label), null),
        if(spam_for > 0 and verdict <> 'settled', format('Likely spammers cast {} of the votes for "{}".', spam_for, verdicts.label), null),
        if(spam_against > 0, format('Likely spammers cast {} of the votes against "{}".', spam_against, verdicts.label), null)
    ) as reason
from verdicts
join consensus using (item_id, label)
window queue as (order by is_answered, not is_tied, round(probability_error, 9) desc, item_id)
order by rank
