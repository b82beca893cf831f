-- One row per multi-label question and item: the tags that probably apply, and where the votes differ from them.
with tallies as (
    select dataset, item_id, count_if(label = 'present') as given, count(*) as votes
    from annotations
    semi join tags using (dataset)
    group by dataset, item_id
),

judged as (
    select tags.question_name, tags.tag, item_id, probability, is_top as applies, given, votes
    from inferred_labels
    join tags using (dataset)
    join tallies using (dataset, item_id)
    where label = 'present'
)

select
    question_name as dataset,
    item_id,
    coalesce(list(tag order by tag) filter (applies), []) as tags,
    round(product(if(applies, probability, 1 - probability)), 9) as probability,
    coalesce(list(tag order by tag) filter (given > 0 and not applies), []) as wrongly_given,
    coalesce(list(tag order by tag) filter (applies and 2 * given <= votes), []) as missed
from judged
group by question_name, item_id
