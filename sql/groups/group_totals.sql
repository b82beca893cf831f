-- One row per demographic group, topic or target and block of items: the sums of its `scores`.
with members as not materialized (
    select 'demographic' as grouping, attribute, value as group_name, scores.*
    from scores
    join annotator_attributes using (annotator_id)
    union all
    select 'topic', null, topic, scores.*
    from scores
    join items using (item_id)
    where is_for_items and topic is not null
    union all
    select 'target', null, target, scores.*
    from scores
    join item_targets using (item_id)
    where is_for_items
),

totals as (
    select
        grouping,
        attribute,
        group_name,
        hash(item_id) % $blocks as block,
        count(*) as n,
        sum(score) as score,
        sum(shuffled_annotators) as shuffled_annotators,
        sum(base_rates) as base_rates
    from members
    group by grouping, attribute, group_name, block
),

sizes as (
    select attribute, value as group_name, count(*) as annotators
    from annotator_attributes
    semi join scores using (annotator_id)
    group by attribute, value
)

select totals.*, sizes.annotators, dense_rank() over (order by grouping, attribute, group_name) - 1 as number
from totals
left join sizes using (attribute, group_name)
