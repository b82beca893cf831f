-- Which classes do annotators take for which?
select dataset, true_label, label, probability, ci_low, ci_high
from confusions
where annotator_id is null and true_label <> label
order by dataset, probability desc, true_label, label
