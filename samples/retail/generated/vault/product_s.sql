-- Written by dvkit generate. Change the project, not this file.
-- Satellite product_s, from stg_products.

create table if not exists main.product_s (
    hk_product_h varchar,
    hd_product_s varchar,
    ldts timestamp,
    rsrc varchar,
    product_name varchar,
    category_code varchar
);

insert into main.product_s (hk_product_h, hd_product_s, ldts, rsrc, product_name, category_code)
with staged as (
    select
        hk_product_h,
        hd_product_s,
        ldts,
        rsrc,
        product_name,
        category_code
    from main.stg_products
),

-- The stored versions of the staged keys.
stored as (
    select hk_product_h, ldts, hd_product_s
    from main.product_s as stored
    where exists (select 1 from staged where staged.hk_product_h = stored.hk_product_h)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_product_h
    from (select hk_product_h from staged union all select hk_product_h from stored) as all_keys
    group by hk_product_h
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_product_h,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_product_h, ldts) > 1 as _dv_has_rival,
        lag(_dv_version) over (partition by hk_product_h order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_product_h, ldts, hd_product_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_product_h, ldts, hd_product_s as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_product_h = staged.hk_product_h)
    ) as versions
    group by hk_product_h, ldts, _dv_version
),

new_versions as (
    select hk_product_h, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_product_h = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('product_s has two different versions of a key at one ldts: ' || coalesce(hk_product_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_product_h, ldts, hd_product_s
            order by rsrc, product_name, category_code
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_product_h = staged.hk_product_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_product_s
    ) as changed
)

select hk_product_h, hd_product_s, ldts, rsrc, product_name, category_code
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_product_h, hd_product_s, ldts, rsrc, product_name, category_code
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_product_h = staged.hk_product_h);
