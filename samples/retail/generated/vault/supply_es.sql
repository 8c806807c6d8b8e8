-- Written by dvkit generate. Change the project, not this file.
-- Effectivity satellite supply_es, from stg_supplies, supply_l.

create table if not exists main.supply_es (
    hk_supply_l varchar,
    ldts timestamp,
    rsrc varchar,
    is_active boolean
);

-- Stop if supply_es reads its driving key from supply_l, which lacks some delivered keys.
select error('supply_es reads its driving key from supply_l, which lacks some delivered keys')
from (
    select distinct hk_supply_l
    from main.stg_supplies as staged
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
        and not exists (select 1 from main.supply_l as link where link.hk_supply_l = staged.hk_supply_l)
) as found
limit 1;

insert into main.supply_es (hk_supply_l, ldts, rsrc, is_active)
with staged as (
    select
        hk_supply_l,
        ldts,
        rsrc,
        true as is_active,
        hk_product_h as _dv_driver_1
    from main.stg_supplies
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
),

-- Duplicates count once.
present as (
    select *
    from (
        select
            *,
            row_number() over (partition by hk_supply_l, ldts order by rsrc) as _dv_rank
        from staged
    ) as ranked
    where _dv_rank = 1
),

-- A delivery speaks only for the driving keys in it.
deliveries as (
    select distinct _dv_driver_1, ldts
    from present
),

-- The link's keys that have a delivered driving key.
partners as (
    select distinct driven.*
    from (select link.hk_supply_l, link.hk_product_h as _dv_driver_1 from main.supply_l as link) as driven
    join (select distinct _dv_driver_1 from staged) as staged_keys on staged_keys._dv_driver_1 = driven._dv_driver_1
),

stored as (
    select sat.hk_supply_l, sat.ldts, sat.is_active, _dv_driver_1
    from main.supply_es as sat
    join partners on partners.hk_supply_l = sat.hk_supply_l
),

seen as (
    select hk_supply_l, _dv_driver_1, ldts from present
    union
    select hk_supply_l, _dv_driver_1, ldts from stored where is_active
),

-- For each moment at which a key was seen, the next delivery that could have held it.
successors as (
    select
        _dv_driver_1, ldts,
        min(min(_dv_delivered)) over (
            partition by _dv_driver_1 order by ldts desc
            rows between unbounded preceding and 1 preceding
        ) as _dv_next
    from (
        select _dv_driver_1, ldts, ldts as _dv_delivered from deliveries
        union all
        select distinct _dv_driver_1, ldts, cast(null as timestamp) from seen
    ) as moments
    group by _dv_driver_1, ldts
),

expected as (
    select distinct seen.hk_supply_l, successors._dv_next as ldts
    from seen
    join successors on successors._dv_driver_1 = seen._dv_driver_1 and successors.ldts = seen.ldts
    where successors._dv_next is not null
),

-- What the deliveries say: a key is active where it is present, and ends where it is first missed.
states as (
    select hk_supply_l, ldts, rsrc, is_active
    from present

    union all

    select hk_supply_l, ldts, 'SYSTEM', false
    from expected
    where not exists (select 1 from present where present.hk_supply_l = expected.hk_supply_l and present.ldts = expected.ldts)
),

-- Stored and delivered states on one line of time. At one load date, a stored one stands.
timeline as (
    select
        *,
        coalesce(lag(is_active) over (partition by hk_supply_l order by ldts), false) as _dv_previous
    from (
        select hk_supply_l, ldts, is_active, true as _dv_stored from stored
        union all
        select hk_supply_l, ldts, is_active, false as _dv_stored
        from states
        where not exists (select 1 from stored where stored.hk_supply_l = states.hk_supply_l and stored.ldts = states.ldts)
    ) as merged
),

changes as (
    select hk_supply_l, ldts
    from timeline
    where not _dv_stored and is_active <> _dv_previous
)

select hk_supply_l, ldts, rsrc, is_active
from states
where exists (select 1 from changes where changes.hk_supply_l = states.hk_supply_l and changes.ldts = states.ldts);
