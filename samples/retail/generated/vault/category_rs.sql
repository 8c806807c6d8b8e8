-- Written by dvkit generate. Change the project, not this file.
-- Reference satellite category_rs, from stg_categories.

create table if not exists main.category_rs (
    category_code varchar,
    hd_category_rs varchar,
    ldts timestamp,
    rsrc varchar,
    category_name varchar
);

insert into main.category_rs (category_code, hd_category_rs, ldts, rsrc, category_name)
with staged as (
    select
        category_code,
        hd_category_rs,
        ldts,
        rsrc,
        category_name
    from main.stg_categories
),

-- The stored versions of the staged keys.
stored as (
    select category_code, ldts, hd_category_rs
    from main.category_rs as stored
    where exists (select 1 from staged where staged.category_code is not distinct from stored.category_code)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select category_code
    from (select category_code from staged union all select category_code from stored) as all_keys
    group by category_code
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        category_code,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by category_code, ldts) > 1 as _dv_has_rival,
        row_number() over (partition by category_code order by ldts, _dv_version nulls first) = 1 as _dv_is_first,
        lag(_dv_version) over (partition by category_code order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select category_code, ldts, hd_category_rs as _dv_version, true as _dv_stored
        from stored
        union all
        select category_code, ldts, hd_category_rs as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.category_code is not distinct from staged.category_code)
    ) as versions
    group by category_code, ldts, _dv_version
),

new_versions as (
    select category_code, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when (category_code is null) then true
        when _dv_has_rival then error('category_rs has two different versions of a key at one ldts: ' || coalesce(category_code, ''))
        when _dv_is_first then true
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by category_code, ldts, hd_category_rs
            order by rsrc, category_name
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.category_code is not distinct from staged.category_code
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version is not distinct from staged.hd_category_rs
    ) as changed
)

select category_code, hd_category_rs, ldts, rsrc, category_name
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select category_code, hd_category_rs, ldts, rsrc, category_name
from staged
where not exists (select 1 from repeated_keys where repeated_keys.category_code is not distinct from staged.category_code);
