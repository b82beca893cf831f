-- One row per annotator. Each keeps their earlier number, and newcomers take the next ones, in an order that
-- $salt hides.
with voters as (
    select distinct annotator_id from annotations
),

numbered as (
    select
        annotator_id,
        coalesce(
            number,
            (select coalesce(max(number), 0) from earlier)
            + row_number() over (order by number nulls first, md5($salt || annotator_id))
        ) as number
    from voters
    left join earlier using (annotator_id)
)

select annotator_id, number, 'Annotator ' || number as pseudonym
from numbered
