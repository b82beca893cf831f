-- One row per item and class, for an imported log: the last epoch's probability, averaged over the item's rows.
select
    log.item_id,
    classes.label,
    least(avg(exp(log.log_probabilities[classes.position + 1])), 1) as probability
from log
cross join classes
where log.epoch = (select max(epoch) from log)
group by log.item_id, classes.label
