-- One row per annotator. Each keeps their earlier number, and newcomers take the next ones, in an order that
-- $salt hides.
with voters as (
    select distinct annotator_id from annotations
),

numbered as (
    select
        annotator_id,
        coalesce(
            number,
            (select coalesce(max(number), 0) from earlier)
            + row_number() over (order by number nulls first, md5($salt || annotator_id))
        ) as number
    from voters
    left join earlier using (annotator_id)
),

-- A bare number or letter would be mistaken for a real id. Past the last bird they repeat, as Heron 2.
birds as (
    select string_split(
        'Avocet Bittern Bunting Condor Crane Curlew Dunlin Eagle Egret Eider Falcon Finch Fulmar Gannet Godwit '
        || 'Grebe Heron Ibis Kestrel Kingfisher Lapwing Lark Linnet Oriole Osprey Owl Pelican Penguin Petrel Pipit '
        || 'Plover Puffin Sandpiper Siskin Sparrow Starling Stork Swan Tern Warbler',
        ' '
    ) as names
)

select
    annotator_id,
    number,
    concat_ws(
        ' ', 'Annotator', names[(number - 1) % len(names) + 1], nullif((number - 1) // len(names) + 1, 1)
    ) as pseudonym
from numbered, birds
