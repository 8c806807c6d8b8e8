-- Written by dvkit generate. Change the project, not this file.
-- Satellite member_s, from stg_members.

create table if not exists main.member_s (
    hk_member_h varchar,
    hd_member_s varchar,
    ldts timestamp,
    rsrc varchar,
    plan varchar
);

-- Stop if order_by moves rows of member_s to or past the ldts of the next delivery.
select error('order_by moves rows of member_s to or past the ldts of the next delivery')
from (
    select *
    from (
        select _dv_delivered, max(ldts) as _dv_farthest, lead(_dv_delivered) over (order by _dv_delivered) as _dv_next
        from (
            select ldts as _dv_delivered, ldts + (case when count(seq) over (partition by hk_member_h, ldts) in (0, count(*) over (partition by hk_member_h, ldts)) then dense_rank() over (partition by hk_member_h, ldts order by seq) - 1 else 0 end) * interval '1 microsecond' as ldts
            from (
                select *
                from main.stg_members
                where not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true))
            ) as delivered
        ) as shifted
        group by _dv_delivered
    ) as deliveries
    where _dv_farthest > _dv_delivered and _dv_farthest >= _dv_next
) as found
limit 1;

insert into main.member_s (hk_member_h, hd_member_s, ldts, rsrc, plan)
with staged as (
    select
        hk_member_h,
        hd_member_s,
        ldts + (case when count(seq) over (partition by hk_member_h, ldts) in (0, count(*) over (partition by hk_member_h, ldts)) then dense_rank() over (partition by hk_member_h, ldts order by seq) - 1 else 0 end) * interval '1 microsecond' as ldts,
        rsrc,
        plan
    from (
        select *
        from main.stg_members
        where not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true))
    ) as delivered
),

-- The stored versions of the staged keys.
stored as (
    select hk_member_h, ldts, hd_member_s
    from main.member_s as stored
    where exists (select 1 from staged where staged.hk_member_h = stored.hk_member_h)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_member_h
    from (select hk_member_h from staged union all select hk_member_h from stored) as all_keys
    group by hk_member_h
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_member_h,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_member_h, ldts) > 1 as _dv_has_rival,
        lag(_dv_version) over (partition by hk_member_h order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_member_h, ldts, hd_member_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_member_h, ldts, hd_member_s as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_member_h = staged.hk_member_h)
    ) as versions
    group by hk_member_h, ldts, _dv_version
),

new_versions as (
    select hk_member_h, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_member_h = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('member_s has two different versions of a key at one ldts: ' || coalesce(hk_member_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_member_h, ldts, hd_member_s
            order by rsrc, plan
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_member_h = staged.hk_member_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_member_s
    ) as changed
)

select hk_member_h, hd_member_s, ldts, rsrc, plan
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_member_h, hd_member_s, ldts, rsrc, plan
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_member_h = staged.hk_member_h);
