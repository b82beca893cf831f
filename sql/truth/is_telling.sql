-- One row: whether anybody is seen to agree beyond chance. If not, a split vote may be mere noise.
select
    exists (from agreement_coefficients where coefficient like 'alpha%' and ci_low > 0)
    or exists (from annotator_reports where verdict in ('reliable', 'strict', 'lenient')) as is_telling
