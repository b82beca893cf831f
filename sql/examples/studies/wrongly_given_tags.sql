-- Items on which someone gave a tag that probably does not apply.
select dataset, item_id, tags, wrongly_given
from inferred_tags
where len(wrongly_given) > 0
order by probability desc, item_id
limit 20
