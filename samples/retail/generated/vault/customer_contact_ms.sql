-- Written by dvkit generate. Change the project, not this file.
-- Multi-active satellite customer_contact_ms, from stg_contacts.

create table if not exists main.customer_contact_ms (
    hk_customer_h varchar,
    hd_customer_contact_ms varchar,
    ldts timestamp,
    rsrc varchar,
    channel varchar,
    address varchar
);

insert into main.customer_contact_ms (hk_customer_h, hd_customer_contact_ms, ldts, rsrc, channel, address)
with staged as (
    select
        hk_customer_h,
        hd_customer_contact_ms,
        ldts,
        rsrc,
        channel,
        address
    from main.stg_contacts
),

-- The stored versions of the staged keys.
stored as (
    select hk_customer_h, ldts, hd_customer_contact_ms, channel
    from main.customer_contact_ms as stored
    where exists (select 1 from staged where staged.hk_customer_h = stored.hk_customer_h)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_customer_h
    from (select hk_customer_h from staged union all select hk_customer_h from stored) as all_keys
    group by hk_customer_h
    having count(*) > 1
),

-- A group's version is its hashdiff and the set of its multi-active keys, with those of blank rows marked.
group_versions as (
    select hk_customer_h, ldts, _dv_hashdiff || string_agg(_dv_member, ',' order by _dv_member) as _dv_version, _dv_stored
    from (
        select distinct hk_customer_h, ldts, hd_customer_contact_ms as _dv_hashdiff, coalesce('"' || replace(channel, '"', '""') || '"', '^^') as _dv_member, true as _dv_stored
        from stored
        union all
        select distinct hk_customer_h, ldts, hd_customer_contact_ms as _dv_hashdiff, coalesce('"' || replace(channel, '"', '""') || '"', '^^') as _dv_member, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_customer_h = staged.hk_customer_h)
    ) as members
    group by hk_customer_h, ldts, _dv_hashdiff, _dv_stored
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_customer_h,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_customer_h, ldts) > 1 as _dv_has_rival,
        lag(_dv_version) over (partition by hk_customer_h order by ldts, _dv_version nulls first) as _dv_previous
    from group_versions
    group by hk_customer_h, ldts, _dv_version
),

new_versions as (
    select hk_customer_h, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_customer_h = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('customer_contact_ms has two different versions of a key at one ldts: ' || coalesce(hk_customer_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_customer_h, ldts, channel, address
            order by rsrc
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_customer_h = staged.hk_customer_h
            and new_versions.ldts = staged.ldts
    ) as changed
)

select hk_customer_h, hd_customer_contact_ms, ldts, rsrc, channel, address
from new_rows
where _dv_rank = 1
    -- Under the unknown key, stored groups with one hashdiff and load date look like one. Their rows are compared instead.
    and not exists (
        select 1
        from main.customer_contact_ms as stored
        where stored.hk_customer_h = '00000000000000000000000000000000'
            and stored.hk_customer_h = new_rows.hk_customer_h
            and stored.ldts = new_rows.ldts
            and stored.hd_customer_contact_ms is not distinct from new_rows.hd_customer_contact_ms
            and stored.channel is not distinct from new_rows.channel
            and stored.address is not distinct from new_rows.address
    )

union all

-- A key's only row is always new.
select hk_customer_h, hd_customer_contact_ms, ldts, rsrc, channel, address
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_customer_h = staged.hk_customer_h);
