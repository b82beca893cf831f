-- One row per logged item or vote: its training dynamics (Swayamdipta et al. 2020).
with steps as (
    select epoch, row_number() over (order by epoch)::integer as step
    from (select distinct epoch from epoch_probabilities)
),

margins as (
    select
        log.item_id,
        log.annotator_id,
        log.label,
        steps.step,
        log.probability::double as probability,
        log.log_probabilities[classes.position + 1] - greatest(
            list_max(log.log_probabilities[1:classes.position]),
            list_max(log.log_probabilities[classes.position + 2:])
        ) as margin
    from epoch_probabilities as log
    join classes using (label)
    join steps using (epoch)
),

dynamics as (
    select
        item_id,
        annotator_id,
        label,
        avg(probability) as confidence,
        -- Rounded, so that the order of the rows cannot change a rank.
        round(stddev_pop(probability), 12) as variability,
        avg((margin > 0)::integer) as correctness,
        arg_max(probability, step) as final_probability,
        avg(margin) as area_under_margin,
        -- One bit per epoch: a lag() window would have to sort the whole log.
        bitstring_agg(step, 0, $epochs) filter (where margin > 0) as was_right,
        bitstring_agg(step - 1, 0, $epochs) filter (where margin <= 0) as is_wrong_next
    from margins
    group by item_id, annotator_id, label
),

measures as (
    select
        * exclude (was_right, is_wrong_next),
        coalesce(bit_count(was_right & is_wrong_next), 0) as forgetting_events
    from dynamics
),

-- Held-out rows vary less, since nothing is learnt from them, so they are ranked apart.
ranked as (
    select
        measures.*,
        items.is_held_out,
        100 * row_number() over (partition by is_held_out order by variability, item_id, annotator_id)
        / count(*) over (partition by is_held_out) as variability_percentile
    from measures
    join items using (item_id)
)

select
    item_id,
    annotator_id,
    label,
    confidence,
    variability,
    correctness,
    final_probability,
    forgetting_events,
    area_under_margin,
    variability_percentile,
    case
        when confidence < 0.5 then 'hard'
        when variability > 0 and variability_percentile > 200 / 3 then 'ambiguous'
        else 'easy'
    end as region,
    is_held_out
from ranked
