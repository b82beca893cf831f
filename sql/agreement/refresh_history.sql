-- One row per headline figure of a dataset, as it stands now.
with sizes as (
    unpivot (select items, annotators, votes from dataset_statistics)
    on items, annotators, votes
    into name metric value value
)

select null as model, metric, value::double as value
from sizes

union all
select null, coefficient, value
from agreement_coefficients
where value is not null and (coefficient = 'raw_agreement' or starts_with(coefficient, 'alpha'))

union all
select model, 'r', r
from correlation_reports
where method = 'pearson' and measure = 'confidence' and against = 'agreement' and r is not null

union all
select model, 'weighted_f1', value
from model_scores
where level = 'item' and metric = 'weighted_f1'
