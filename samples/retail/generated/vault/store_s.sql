-- Written by dvkit generate. Change the project, not this file.
-- Satellite store_s, from stg_listings.

create table if not exists main.store_s (
    hk_store_h varchar,
    hd_store_s varchar,
    ldts timestamp,
    rsrc varchar,
    store_name varchar
);

insert into main.store_s (hk_store_h, hd_store_s, ldts, rsrc, store_name)
with staged as (
    select
        hk_store_h,
        hd_store_s,
        ldts,
        rsrc,
        store_name
    from main.stg_listings
),

-- The stored versions of the staged keys.
stored as (
    select hk_store_h, ldts, hd_store_s
    from main.store_s as stored
    where exists (select 1 from staged where staged.hk_store_h = stored.hk_store_h)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_store_h
    from (select hk_store_h from staged union all select hk_store_h from stored) as all_keys
    group by hk_store_h
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_store_h,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_store_h, ldts) > 1 as _dv_has_rival,
        lag(_dv_version) over (partition by hk_store_h order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_store_h, ldts, hd_store_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_store_h, ldts, hd_store_s as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_store_h = staged.hk_store_h)
    ) as versions
    group by hk_store_h, ldts, _dv_version
),

new_versions as (
    select hk_store_h, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_store_h = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('store_s has two different versions of a key at one ldts: ' || coalesce(hk_store_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_store_h, ldts, hd_store_s
            order by rsrc, store_name
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_store_h = staged.hk_store_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_store_s
    ) as changed
)

select hk_store_h, hd_store_s, ldts, rsrc, store_name
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_store_h, hd_store_s, ldts, rsrc, store_name
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_store_h = staged.hk_store_h);
