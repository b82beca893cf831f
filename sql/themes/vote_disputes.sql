-- One row per item with two votes or more, and pair of the labels that it got: the share of its pairs of votes that
-- differ in that way. On a scale, a pair counts by its distance, as a share of the whole scale.
with places as (
    select label, position, is_ordinal, coalesce(value, position) as place from classes
),

label_counts as (
    select item_id, label, count(*) as votes, sum(count(*)) over (partition by item_id) as total
    from annotations
    group by item_id, label
),

placed as (
    select * from label_counts join places using (label) where total > 1
)

select
    item_id,
    one.label,
    other.label as other_label,
    2 * one.votes * other.votes / (one.total * (one.total - 1)) * case
        when one.label = other.label then 0
        when one.is_ordinal then abs(one.place - other.place) / (select max(place) - min(place) from places)
        else 1
    end as weight
from placed as one
join placed as other using (item_id)
where one.position < other.position or (one.label = other.label and one.votes = one.total)
