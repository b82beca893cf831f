-- One row per item at the top of the review queue, or of those with one $verdict or among $items, with empty
-- columns for the reviewer.
with top_items as (
    select item_id, rank, label, probability_error, verdict, reason
    from review_queue
    where dataset = $dataset and verdict = coalesce($verdict::varchar, verdict)
        and ($items::varchar[] is null or item_id in (select unnest($items::varchar[])))
    order by rank
    limit $top
),

exact_votes as (
    select item_id, coalesce(format('{:g}', ratings.value), annotations.label) as label
    from annotations
    semi join top_items using (item_id)
    left join (select item_id, rater as annotator_id, value from ratings where dataset = $dataset and role = 'vote') as ratings
        using (item_id, annotator_id)
    where annotations.dataset = $dataset
),

marked as (
    select item_id, format('{} "{}" @{}', label, replace(text, '"', '""'), start_char) as label, votes
    from span_candidates
    semi join top_items using (item_id)
    where dataset = $dataset and votes > 0
),

has_spans as (
    select exists (from span_candidates where dataset = $dataset) as has_spans
),

-- For spans, each that was marked, and those who marked none.
label_counts as (
    select item_id, if(has_spans, 'none', label) as label, count(*) as votes
    from exact_votes, has_spans
    where not has_spans or label = '[]'
    group by all
    union all
    select item_id, label, votes from marked
),

tallies as (
    select item_id, string_agg(label || ': ' || votes, '; ' order by votes desc, label) as votes
    from label_counts
    group by item_id
)

select
    rank,
    item_id,
    text,
    null::varchar as reviewed_label,
    null::varchar as reviewer,
    null::varchar as cause,
    null::varchar as note,
    label,
    votes,
    verdict,
    reason,
    round(probability_error, 3) as probability_error
from top_items
join tallies using (item_id)
join items using (item_id)
where items.dataset = $dataset
order by rank
