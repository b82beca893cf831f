-- One row: the size of the dataset.
with per_item as (
    select count(*) as votes from annotations group by item_id
),

per_annotator as (
    select count(*) as votes from annotations group by annotator_id
)

select
    (select count(*) from items) as items,
    (select count(distinct md5_number(text)) from items) as distinct_texts,
    (select count(*) from classes) as classes,
    (select count(*) from per_annotator) as annotators,
    (select count(*) from annotations) as votes,
    (select avg(votes) from per_item) as votes_per_item_mean,
    (select stddev_pop(votes) from per_item) as votes_per_item_sd,
    (select avg(votes) from per_annotator) as votes_per_annotator_mean,
    (select stddev_pop(votes) from per_annotator) as votes_per_annotator_sd,
    (select count(*) from per_item where votes = 1) as single_vote_items,
    (select count(*) from majority_labels where is_tie) as tied_items,
    (select count(*) from items where is_held_out) as held_out_items
