-- One row per item of a multi-label question: its text, its final tags, and for each of $datasets, which
-- are its tags, the share of annotators who would give it.
with judged as (
    select
        item_id,
        list_position($datasets::varchar[], dataset) as place,
        final_labels.label = 'present' as applies,
        final_labels.probability,
        source,
        verdict,
        if(source <> 'votes' and verdict = 'settled', applies::double, consensus.probability) as share
    from final_labels
    left join (from consensus where label = 'present') as consensus using (dataset, item_id)
    where list_contains($datasets::varchar[], dataset)
),

sets as (
    select
        item_id,
        coalesce(list(($tags::varchar[])[place] order by ($tags::varchar[])[place]) filter (applies), []) as tags,
        coalesce(list((place - 1)::bigint order by place) filter (applies), []) as label,
        list(share order by place) as soft_label,
        round(product(probability), 9) as probability,
        if(count(distinct source) = 1, min(source), 'votes') as source
    from judged
    group by item_id
    having not bool_or(verdict = 'unusable')
)

select
    item_id,
    text,
    tags,
    $tags::varchar[] as all_tags,
    soft_label,
    is_held_out,
    label,
    coalesce(nullif(array_to_string(tags, '; '), ''), 'none') as label_text,
    probability,
    source,
    split
from sets
join items using (item_id)
where items.dataset = ($datasets::varchar[])[1]
order by item_id
