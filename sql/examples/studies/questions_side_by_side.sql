-- The questions and tags of each study, the worst agreement first.
select study, question, tag, kind, round(value, 2) as alpha
from questions
join agreement_coefficients using (dataset)
where coefficient = case kind when 'interval' then 'alpha_interval' when 'ordinal' then 'alpha_ordinal' else 'alpha_nominal' end
order by study, value
