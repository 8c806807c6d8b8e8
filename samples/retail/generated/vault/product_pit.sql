-- Written by dvkit generate. Change the project, not this file.
-- PIT product_pit, from product_h, snapshots_v1, product_s, product_price_s.

create table if not exists main.product_pit (
    dimension_key varchar,
    hk_product_h varchar,
    sdts timestamp,
    hk_product_s varchar,
    ldts_product_s timestamp,
    hk_product_price_s varchar,
    ldts_product_price_s timestamp
);

-- Snapshots that are no longer active leave.
delete from main.product_pit
where sdts not in (select sdts from main.snapshots_v1 where sdts is not null and is_active);

-- So do keys that a rebuilt hub or link no longer holds.
delete from main.product_pit
where hk_product_h in (
    select hk_product_h
    from main.product_pit as stored
    where not exists (select 1 from main.product_h as tracked where tracked.hk_product_h = stored.hk_product_h)
);

-- Snapshots are made again from the first that a late row of product_s has touched.
delete from main.product_pit
where sdts >= (
    select min(pit.sdts)
    from main.product_pit as pit
    join main.product_s as sat on sat.hk_product_h = pit.hk_product_h
    where sat.ldts <= pit.sdts
        and (pit.ldts_product_s is null or sat.ldts > pit.ldts_product_s)
);

-- Snapshots are made again from the first that a late row of product_price_s has touched.
delete from main.product_pit
where sdts >= (
    select min(pit.sdts)
    from main.product_pit as pit
    join main.product_price_s as sat on sat.hk_product_h = pit.hk_product_h
    where sat.ldts <= pit.sdts
        and (pit.ldts_product_price_s is null or sat.ldts > pit.ldts_product_price_s)
);

insert into main.product_pit (dimension_key, hk_product_h, sdts, hk_product_s, ldts_product_s, hk_product_price_s, ldts_product_price_s)
with snapshots as (
    select distinct sdts
    from main.snapshots_v1
    where sdts is not null and is_active
),

new_snapshots as (
    select *
    from snapshots
    where not exists (select 1 from main.product_pit as stored where stored.sdts = snapshots.sdts)
),

new_keys as (
    select hk_product_h
    from main.product_h as tracked
    where not exists (select 1 from main.product_pit as stored where stored.hk_product_h = tracked.hk_product_h)
),

-- Every key at each new snapshot, and each new key at the others.
wanted as (
    select tracked.hk_product_h, new_snapshots.*
    from main.product_h as tracked
    cross join new_snapshots

    union all

    select new_keys.hk_product_h, snapshots.*
    from new_keys
    cross join snapshots
    where snapshots.sdts not in (select sdts from new_snapshots)
),

-- When each version of product_s is in force.
sat_1 as (
    select
        hk_product_h,
        ldts,
        coalesce(lead(ldts) over (partition by hk_product_h order by ldts), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.product_s
),

-- When each version of product_price_s is in force.
sat_2 as (
    select
        hk_product_h,
        ldts,
        coalesce(lead(ldts) over (partition by hk_product_h order by ldts), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.product_price_s
)

select
    coalesce(md5(nullif(concat_ws('||', coalesce('"' || upper(wanted.hk_product_h) || '"', '^^'), coalesce('"' || cast(wanted.sdts as varchar) || '"', '^^')), '^^||^^')), '00000000000000000000000000000000') as dimension_key,
    wanted.hk_product_h,
    wanted.sdts,
    coalesce(sat_1.hk_product_h, '00000000000000000000000000000000') as hk_product_s,
    coalesce(sat_1.ldts, timestamp '0001-01-01 00:00:01') as ldts_product_s,
    coalesce(sat_2.hk_product_h, '00000000000000000000000000000000') as hk_product_price_s,
    coalesce(sat_2.ldts, timestamp '0001-01-01 00:00:01') as ldts_product_price_s
from wanted
left join sat_1
    on sat_1.hk_product_h = wanted.hk_product_h
    and sat_1.ldts <= wanted.sdts
    and sat_1._dv_until > wanted.sdts
left join sat_2
    on sat_2.hk_product_h = wanted.hk_product_h
    and sat_2.ldts <= wanted.sdts
    and sat_2._dv_until > wanted.sdts;
