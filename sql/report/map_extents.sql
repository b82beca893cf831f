-- One row per model: the size of its data map, and where its regions lie.
select
    model,
    count(*) as n,
    count(*) filter (not is_held_out) as trained,
    count(*) filter (region = 'easy' and not is_held_out) as easy,
    count(*) filter (region = 'ambiguous' and not is_held_out) as ambiguous,
    count(*) filter (region = 'hard' and not is_held_out) as hard,
    greatest(1.05 * max(variability), 0.05) as widest,
    min(variability) filter (region = 'ambiguous' and not is_held_out) as ambiguous_from
from data_maps
group by model
