-- One row per vote: its turn among its item's votes, in an order that nobody chose.
-- Beyond $most_votes, only a random share of the items is kept.
select
    item_id,
    annotator_id,
    label,
    row_number() over (partition by item_id order by sha256(item_id || '|' || annotator_id)) as turn
from annotations
where md5_number_lower(item_id) % 1000 < (select 1000.0 * $most_votes / count(*) from annotations)
