-- One row per item: its place in the review queue, what kind of case it is, and why.
with risks as (
    select label_risks.*, 1 - inferred_labels.probability as probability_error
    from label_risks
    join inferred_labels using (item_id, label)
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

verdicts as (
    select
        *,
        case
            when is_trusted and probability_error < 0.25 then 'settled'
            when splits_camps then 'honest disagreement'
            when probability_error > 0.6 then 'majority label suspect'
            when against = 0 then if(probability_error < 0.05 or votes >= 10, 'settled', 'too few votes')
            when probability_error > 0.25 then if(votes >= 10, 'honest disagreement', 'too few votes')
            when probability_wrong > 0.1 then 'honest disagreement'
            else 'minority vote suspect'
        end as verdict
    from risks
    join tallies using (item_id)
),

-- Likely mistakes lead. A review does not settle honest disagreement, however doubtful its label is.
ranks as (
    select
        item_id,
        row_number() over queue as rank,
        sum(probability_wrong) over (queue rows unbounded preceding) as expected_changes,
        sum(probability_error) over (queue rows unbounded preceding) as expected_errors
    from verdicts
    window queue as (
        order by
            verdict in ('majority label suspect', 'too few votes') and probability_error > 0.25 desc,
            probability_error desc,
            is_trusted,
            item_id
    )
)

select
    item_id,
    rank,
    verdicts.label,
    crowd.label as consensus_label,
    probability_wrong,
    expected_changes,
    inferred.label as inferred_label,
    probability_error,
    expected_errors,
    verdict,
    concat_ws(
        ' ',
        case
            when votes = 1 and against = 0 then format('The only vote is for "{}".', verdicts.label)
            else format(
                '{} of {} votes {} for "{}".', votes - against, votes, if(votes - against = 1, 'is', 'are'), verdicts.label
            )
        end,
        case
            when is_trusted and item_id in (select item_id from reviews) then 'A reviewer chose it.'
            when is_trusted then 'It is a trusted label.'
            when item_id in (select item_id from ties) then 'It is a tie, settled by lot.'
        end,
        case
            when verdict = 'settled' then null
            when splits_camps then 'The vote divides along the camps.'
            when verdict = 'majority label suspect' and inferred.label <> verdicts.label then format(
                'Going by {} and by the item, the right answer is most likely "{}".',
                if(exists (from annotator_reports), 'who voted', 'the usual mistakes'),
                inferred.label
            )
            when verdict = 'minority vote suspect' then 'The label is probably right, and the rest are slips.'
            when verdict = 'honest disagreement' then format(
                'More annotators would be split too: about {:.0f}% would choose "{}".', 100 * crowd.probability, crowd.label
            )
            else 'More votes, or a review, are needed to tell.'
        end,
        if(has_dissenter and verdict <> 'settled', format('Someone who steadily dissents on this topic voted against "{}".', verdicts.label), null),
        if(spam_for > 0 and verdict <> 'settled', format('Likely spammers cast {} of the votes for "{}".', spam_for, verdicts.label), null),
        if(spam_against > 0, format('Likely spammers cast {} of the votes against "{}".', spam_against, verdicts.label), null)
    ) as reason
from verdicts
join ranks using (item_id)
join (select item_id, label, probability from consensus where is_top) as crowd using (item_id)
join (select item_id, label from inferred_labels where is_top) as inferred using (item_id)
order by rank
