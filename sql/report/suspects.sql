-- One row per item in the paper's Table 4 or 6, with its most telling minority vote. The clearest come first.
with votes as (
    select
        item_id,
        annotator_id,
        majority_label,
        label,
        single_gt_confidence,
        confidence,
        confidence_shuffled_annotators,
        abs(confidence - single_gt_confidence) as gap
    from suspect_labels
    where suspect = $suspect and model = $model and single_gt_model = $single_gt_model
)

select item_id, majority_label, label, single_gt_confidence, confidence, confidence_shuffled_annotators
from votes
qualify row_number() over (partition by item_id order by gap desc, annotator_id) = 1
order by gap desc, item_id
