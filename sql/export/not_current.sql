-- One row per partition of an asset that is not current, with the reason.
select state, reason
from status
where asset = $asset
    and state != 'current'
    and (dataset is null or coalesce(list_contains($datasets::varchar[], dataset), true))
    and (model is null or model = coalesce($model::varchar, model))
order by dataset, model
