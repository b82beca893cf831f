-- One row per vote, machine's label and review in $datasets. A slider's are its exact numbers.
with sliders as (
    select distinct dataset from item_scores
),

given as (
    select dataset, item_id, 'vote' as role, annotator_id as who, label
    from annotations
    anti join sliders using (dataset)
    union all by name
    select dataset, item_id, 'machine' as role, labeller as who, label
    from machine_labels
    anti join sliders using (dataset)
    union all by name
    select dataset, item_id, role, rater as who, format('{:.12g}', value) as label
    from ratings
    where role in ('vote', 'machine')
    union all by name
    select
        dataset,
        item_id,
        'review' as role,
        annotator_id as who,
        coalesce('(' || outcome || ')', if(standing = 'settles', final_labels.label, reviews.label)) as label,
        standing = 'settles' as settles,
        cause,
        note
    from reviews
    join final_labels using (dataset, item_id)
)

select dataset, item_id, role, who, label, settles, cause, note
from given
where list_contains($datasets::varchar[], dataset)
order by item_id, role, who
