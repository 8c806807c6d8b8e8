-- Written by dvkit generate. Change the project, not this file.
-- Satellite order_item_s, from stg_order_items.

create table if not exists main.order_item_s (
    hk_order_item_l varchar,
    hd_order_item_s varchar,
    ldts timestamp,
    rsrc varchar,
    quantity integer,
    unit_price_minor bigint,
    discount_minor bigint,
    sold_at timestamp
);

insert into main.order_item_s (hk_order_item_l, hd_order_item_s, ldts, rsrc, quantity, unit_price_minor, discount_minor, sold_at)
with staged as (
    select
        hk_order_item_l,
        hd_order_item_s,
        ldts,
        rsrc,
        quantity,
        unit_price_minor,
        discount_minor,
        sold_at
    from main.stg_order_items
),

-- The stored versions of the staged keys.
stored as (
    select hk_order_item_l, ldts, hd_order_item_s
    from main.order_item_s as stored
    where exists (select 1 from staged where staged.hk_order_item_l = stored.hk_order_item_l)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_order_item_l
    from (select hk_order_item_l from staged union all select hk_order_item_l from stored) as all_keys
    group by hk_order_item_l
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_order_item_l,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_order_item_l, ldts) > 1 as _dv_has_rival,
        lag(_dv_version) over (partition by hk_order_item_l order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_order_item_l, ldts, hd_order_item_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_order_item_l, ldts, hd_order_item_s as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_order_item_l = staged.hk_order_item_l)
    ) as versions
    group by hk_order_item_l, ldts, _dv_version
),

new_versions as (
    select hk_order_item_l, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_order_item_l = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('order_item_s has two different versions of a key at one ldts: ' || coalesce(hk_order_item_l, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_order_item_l, ldts, hd_order_item_s
            order by rsrc, quantity, unit_price_minor, discount_minor, sold_at
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_order_item_l = staged.hk_order_item_l
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_order_item_s
    ) as changed
)

select hk_order_item_l, hd_order_item_s, ldts, rsrc, quantity, unit_price_minor, discount_minor, sold_at
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_order_item_l, hd_order_item_s, ldts, rsrc, quantity, unit_price_minor, discount_minor, sold_at
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_order_item_l = staged.hk_order_item_l);
