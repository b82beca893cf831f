-- One row per item of $datasets, in the order of review: by how many of its labels should prove wrong, except that
-- items whose reviewers differ come first.
with totals as (
    select item_id, sum(probability_error) as expected_errors, min(rank) as rank
    from review_queue
    where list_contains($datasets::varchar[], dataset)
    group by item_id
),

tied as (
    select item_id from reviews where standing = 'tied' and list_contains($datasets::varchar[], dataset)
),

described as (
    select
        item_id,
        min(text) as text,
        list_filter([0, min(second_text_start), min(last_text_start)], lambda start: start is not null) as starts,
        min(topic) as topic,
        bool_or(coalesce(given_id <> item_id, false)) as names_systems
    from items
    left join pairs using (dataset, item_id)
    where list_contains($datasets::varchar[], dataset)
    group by item_id
)

select item_id, text, starts, topic, names_systems
from totals
join described using (item_id)
order by
    item_id not in (from tied),
    if(len($datasets::varchar[]) = 1, rank, -round(expected_errors, 9)),
    item_id
