-- Written by dvkit generate. Change the project, not this file.
-- Satellite order_s, from stg_orders.

create table if not exists main.order_s (
    hk_order_h varchar,
    hd_order_s varchar,
    ldts timestamp,
    rsrc varchar,
    order_ts timestamp,
    promised_days integer,
    distance_km decimal(6,1),
    priority_flag boolean,
    currency varchar,
    basket_minor bigint,
    shipping_fee_minor bigint,
    quantity_sum integer,
    item_rows integer,
    coupon_code varchar
);

insert into main.order_s (hk_order_h, hd_order_s, ldts, rsrc, order_ts, promised_days, distance_km, priority_flag, currency, basket_minor, shipping_fee_minor, quantity_sum, item_rows, coupon_code)
with staged as (
    select
        hk_order_h,
        hd_order_s,
        ldts,
        rsrc,
        order_ts,
        promised_days,
        distance_km,
        priority_flag,
        currency,
        basket_minor,
        shipping_fee_minor,
        quantity_sum,
        item_rows,
        coupon_code
    from main.stg_orders
),

-- The stored versions of the staged keys.
stored as (
    select hk_order_h, ldts, hd_order_s
    from main.order_s as stored
    where exists (select 1 from staged where staged.hk_order_h = stored.hk_order_h)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_order_h
    from (select hk_order_h from staged union all select hk_order_h from stored) as all_keys
    group by hk_order_h
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_order_h,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_order_h, ldts) > 1 as _dv_has_rival,
        lag(_dv_version) over (partition by hk_order_h order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_order_h, ldts, hd_order_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_order_h, ldts, hd_order_s as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_order_h = staged.hk_order_h)
    ) as versions
    group by hk_order_h, ldts, _dv_version
),

new_versions as (
    select hk_order_h, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_order_h = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('order_s has two different versions of a key at one ldts: ' || coalesce(hk_order_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_order_h, ldts, hd_order_s
            order by rsrc, order_ts, promised_days, distance_km, priority_flag, currency, basket_minor, shipping_fee_minor, quantity_sum, item_rows, coupon_code
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_order_h = staged.hk_order_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_order_s
    ) as changed
)

select hk_order_h, hd_order_s, ldts, rsrc, order_ts, promised_days, distance_km, priority_flag, currency, basket_minor, shipping_fee_minor, quantity_sum, item_rows, coupon_code
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_order_h, hd_order_s, ldts, rsrc, order_ts, promised_days, distance_km, priority_flag, currency, basket_minor, shipping_fee_minor, quantity_sum, item_rows, coupon_code
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_order_h = staged.hk_order_h);
