-- On sliders, the votes that lie furthest from the others, beside each item's score.
select dataset, item_id, annotator_id, value, round(score, 1) as score
from outlying_votes
join item_scores using (dataset, item_id)
order by deviations desc, item_id
limit 20
