-- One row per item that is usable, with its final spans in order.
with gathered as (
    select
        item_id,
        list(
            {'start': start_char, 'end': end_char, 'label': label, 'text': text, 'probability': round(probability, 4)}
            order by start_char, end_char, label
        ) as spans
    from final_spans
    where dataset = $dataset
    group by item_id
)

select item_id, text, coalesce(spans, []) as spans, round(probability, 4) as probability, source, verdict, items.split, is_held_out
from final_labels
join items using (dataset, item_id)
left join gathered using (item_id)
where dataset = $dataset and verdict <> 'unusable'
order by item_id
