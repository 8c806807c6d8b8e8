-- Written by dvkit generate. Change the project, not this file.
-- Satellite customer_tier_s, from stg_customers.

create table if not exists main.customer_tier_s (
    hk_customer_h varchar,
    ldts timestamp,
    rsrc varchar,
    tier varchar
);

insert into main.customer_tier_s (hk_customer_h, ldts, rsrc, tier)
with staged as (
    select
        hk_customer_h,
        ldts,
        rsrc,
        tier
    from main.stg_customers
),

-- The stored versions of the staged keys.
stored as (
    select hk_customer_h, ldts, tier
    from main.customer_tier_s as stored
    where exists (select 1 from staged where staged.hk_customer_h = stored.hk_customer_h)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_customer_h
    from (select hk_customer_h from staged union all select hk_customer_h from stored) as all_keys
    group by hk_customer_h
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_customer_h,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_customer_h, ldts) > 1 as _dv_has_rival,
        row_number() over (partition by hk_customer_h order by ldts, _dv_version nulls first) = 1 as _dv_is_first,
        lag(_dv_version) over (partition by hk_customer_h order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_customer_h, ldts, tier as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_customer_h, ldts, tier as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_customer_h = staged.hk_customer_h)
    ) as versions
    group by hk_customer_h, ldts, _dv_version
),

new_versions as (
    select hk_customer_h, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_customer_h = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('customer_tier_s has two different versions of a key at one ldts: ' || coalesce(hk_customer_h, ''))
        when _dv_is_first then true
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_customer_h, ldts, tier
            order by rsrc, tier
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_customer_h = staged.hk_customer_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version is not distinct from staged.tier
    ) as changed
)

select hk_customer_h, ldts, rsrc, tier
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_customer_h, ldts, rsrc, tier
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_customer_h = staged.hk_customer_h);
