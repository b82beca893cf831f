-- One row per item of the audit's frame that still exists, with its latest answer and that answer's weight.
with latest_answers as (
    select item_id, label, text
    from audit_answers
    qualify row_number() over (partition by item_id order by version desc) = 1
),

frame as (
    select
        item_id,
        audit_design.stratum,
        audit_design.stratum_label,
        audit_design.audit_row,
        audit_design.sheet_order,
        if(audit_design.audit_row is null, null, items.text) as text,
        -- An answer about another text says nothing about this one.
        if(latest_answers.text <> items.text, null, latest_answers.label) as label
    from audit_design
    inner join items using (item_id)
    left join latest_answers using (item_id)
)

select
    item_id,
    stratum,
    stratum_label,
    audit_row,
    text,
    label,
    if(label is null, null, count(*) over by_stratum / count(label) over by_stratum) as weight
from frame
window by_stratum as (partition by stratum)
order by sheet_order, item_id
