-- Written by dvkit generate. Change the project, not this file.
-- Builds everything in order, once the sources are there.

begin;

create schema if not exists main;

-- Stage stg_members, over desk.members.

-- Stop if the ldts of stg_members (exported_on) is NULL in some rows.
select error('the ldts of stg_members (exported_on) is NULL in some rows')
from (
    with source_rows as (
        select
            cast(exported_on as timestamp) as ldts,
            'desk' as rsrc,
            exported_on,
            seq,
            op,
            member_id,
            email,
            phone,
            plan,
            club,
            _file,
            _loaded_at
        from main_desk.members
    ),

    -- The changes that the feed does not ignore.
    followed as (
        select *
        from source_rows
        where not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('b', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true))
    )

    select _file, exported_on, seq, op, member_id, email, ldts
    from followed
    where ldts is null
) as found
limit 1;

create or replace view main.stg_members as
with source_rows as (
    select
        cast(exported_on as timestamp) as ldts,
        'desk' as rsrc,
        exported_on,
        seq,
        op,
        member_id,
        email,
        phone,
        plan,
        club,
        _file,
        _loaded_at
    from main_desk.members
),

-- The changes that the feed does not ignore.
followed as (
    select *
    from source_rows
    where not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('b', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true))
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([member_id, club, plan, email, phone], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from followed
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as member_id_upper,
        coalesce('"' || replace(upper(replace(escaped_texts[2], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as club_upper,
        coalesce('"' || escaped_texts[3] || '"', '^^') as plan_in,
        coalesce('"' || escaped_texts[4] || '"', '^^') as email_in,
        coalesce('"' || escaped_texts[5] || '"', '^^') as phone_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(member_id_upper, '^^')), '00000000000000000000000000000000') as hk_member_h,
        coalesce(md5(nullif(club_upper, '^^')), '00000000000000000000000000000000') as hk_club_h,
        coalesce(md5(nullif(concat_ws('||', member_id_upper, club_upper), '^^||^^')), '00000000000000000000000000000000') as hk_membership_l,
        coalesce(md5(nullif(plan_in, '^^')), '00000000000000000000000000000000') as hd_member_s,
        coalesce(md5(nullif(concat_ws('||', email_in, phone_in), '^^||^^')), '00000000000000000000000000000000') as hd_member_contact_s
    from quoted
)

select
    ldts,
    rsrc,
    seq,
    op,
    member_id,
    email,
    phone,
    plan,
    club,
    hk_member_h,
    hk_club_h,
    hk_membership_l,
    hd_member_s,
    hd_member_contact_s
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    cast(-1 as bigint) as seq,
    '(unknown)' as op,
    '(unknown)' as member_id,
    '(unknown)' as email,
    '(unknown)' as phone,
    '(unknown)' as plan,
    '(unknown)' as club,
    '00000000000000000000000000000000' as hk_member_h,
    '00000000000000000000000000000000' as hk_club_h,
    '00000000000000000000000000000000' as hk_membership_l,
    '00000000000000000000000000000000' as hd_member_s,
    '00000000000000000000000000000000' as hd_member_contact_s

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    cast(-2 as bigint) as seq,
    '(error)' as op,
    '(error)' as member_id,
    '(error)' as email,
    '(error)' as phone,
    '(error)' as plan,
    '(error)' as club,
    'ffffffffffffffffffffffffffffffff' as hk_member_h,
    'ffffffffffffffffffffffffffffffff' as hk_club_h,
    'ffffffffffffffffffffffffffffffff' as hk_membership_l,
    'ffffffffffffffffffffffffffffffff' as hd_member_s,
    'ffffffffffffffffffffffffffffffff' as hd_member_contact_s;

-- Hub club_h, from stg_members.

create table if not exists main.club_h (
    hk_club_h varchar,
    club varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.club_h (hk_club_h, club, ldts, rsrc)
with staged as (
    select distinct
        hk_club_h,
        club,
        ldts,
        rsrc
    from main.stg_members
    where (not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true)) or not hk_club_h = '00000000000000000000000000000000' and hk_club_h is not null and club is not null)
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_club_h
            order by ldts, club, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.club_h as stored
        where stored.hk_club_h = staged.hk_club_h
    )
)

select hk_club_h, club, ldts, rsrc
from unseen
where _dv_rank = 1;

-- Link membership_l, from stg_members.

create table if not exists main.membership_l (
    hk_membership_l varchar,
    hk_member_h varchar,
    hk_club_h varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.membership_l (hk_membership_l, hk_member_h, hk_club_h, ldts, rsrc)
with staged as (
    select
        hk_membership_l,
        hk_member_h,
        hk_club_h,
        ldts,
        rsrc
    from (
        select *
        from main.stg_members
        where not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true))
    ) as delivered
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_membership_l
    from (select hk_membership_l from staged group by hk_membership_l having count(*) > 1) as seen
    left join main.membership_l as stored on stored.hk_membership_l = seen.hk_membership_l
    where stored.hk_membership_l is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_membership_l
            order by ldts, hk_member_h, hk_club_h, rsrc
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_membership_l = staged.hk_membership_l)
)

select hk_membership_l, hk_member_h, hk_club_h, ldts, rsrc
from unseen
where _dv_rank = 1

union all

select staged.hk_membership_l, staged.hk_member_h, staged.hk_club_h, staged.ldts, staged.rsrc
from staged
left join main.membership_l as stored on stored.hk_membership_l = staged.hk_membership_l
left join repeated on repeated.hk_membership_l = staged.hk_membership_l
where stored.hk_membership_l is null and repeated.hk_membership_l is null;

-- Effectivity satellite membership_es, from stg_members, membership_l.

create table if not exists main.membership_es (
    hk_membership_l varchar,
    ldts timestamp,
    rsrc varchar,
    is_active boolean
);

-- Stop if membership_es reads its driving key from membership_l, which lacks some delivered keys.
select error('membership_es reads its driving key from membership_l, which lacks some delivered keys')
from (
    select distinct hk_membership_l
    from main.stg_members as staged
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59') and not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true))
        and not exists (select 1 from main.membership_l as link where link.hk_membership_l = staged.hk_membership_l)
) as found
limit 1;

-- Stop if order_by moves rows of membership_es to or past the ldts of the next delivery.
select error('order_by moves rows of membership_es to or past the ldts of the next delivery')
from (
    select *
    from (
        select _dv_delivered, max(ldts) as _dv_farthest, lead(_dv_delivered) over (order by _dv_delivered) as _dv_next
        from (
            select ldts as _dv_delivered, ldts + (case when count(seq) over (partition by hk_member_h, ldts) in (0, count(*) over (partition by hk_member_h, ldts)) then dense_rank() over (partition by hk_member_h, ldts order by seq) - 1 else 0 end) * interval '1 microsecond' as ldts
            from main.stg_members
        ) as shifted
        group by _dv_delivered
    ) as deliveries
    where _dv_farthest > _dv_delivered and _dv_farthest >= _dv_next
) as found
limit 1;

-- Stop if membership_es has two different changes to a key at one ldts.
select error('membership_es has two different changes to a key at one ldts')
from (
    select distinct staged.member_id, staged.club, found.ldts
    from (
        with staged as (
            select
                hk_membership_l,
                ldts + (case when count(seq) over (partition by hk_member_h, ldts) in (0, count(*) over (partition by hk_member_h, ldts)) then dense_rank() over (partition by hk_member_h, ldts order by seq) - 1 else 0 end) * interval '1 microsecond' as ldts,
                rsrc,
                true as is_active,
                hk_member_h as _dv_driver_1,
                (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true)) as _dv_deleted
            from main.stg_members
            where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
        ),

        -- The link's keys that have a delivered driving key.
        partners as (
            select distinct driven.*
            from (select link.hk_membership_l, link.hk_member_h as _dv_driver_1 from main.membership_l as link) as driven
            join (select distinct _dv_driver_1 from staged) as staged_keys on staged_keys._dv_driver_1 = driven._dv_driver_1
        ),

        stored as (
            select sat.hk_membership_l, sat.ldts, sat.is_active, _dv_driver_1
            from main.membership_es as sat
            join partners on partners.hk_membership_l = sat.hk_membership_l
        ),

        -- A delete names no key that is in effect.
        upserts as (
            select *
            from staged
            where not _dv_deleted
        ),

        -- Duplicates count once.
        present as (
            select *
            from (
                select
                    *,
                    row_number() over (partition by hk_membership_l, ldts order by rsrc) as _dv_rank
                from upserts
            ) as ranked
            where _dv_rank = 1
        ),

        -- Each change speaks for its driver alone.
        deliveries as (
            select distinct _dv_driver_1, ldts
            from staged
        ),

        seen as (
            select hk_membership_l, _dv_driver_1, ldts from present
            union
            select hk_membership_l, _dv_driver_1, ldts from stored where is_active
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
            select distinct seen.hk_membership_l, successors._dv_next as ldts
            from seen
            join successors on successors._dv_driver_1 = seen._dv_driver_1 and successors.ldts = seen.ldts
            where successors._dv_next is not null
        ),

        -- What the deliveries say: a key is active where it is present, and ends where it is first missed.
        states as (
            select hk_membership_l, ldts, rsrc, is_active
            from present

            union all

            select hk_membership_l, ldts, 'SYSTEM', false
            from expected
            where not exists (select 1 from present where present.hk_membership_l = expected.hk_membership_l and present.ldts = expected.ldts)
        ),

        contested as (
            select hk_membership_l, ldts
            from (
                select
                    *,
                    min(_dv_partner) over (partition by _dv_driver_1, ldts) as _dv_least,
                    max(_dv_partner) over (partition by _dv_driver_1, ldts) as _dv_greatest
                from (
                    select hk_membership_l, _dv_driver_1, ldts, case when _dv_deleted then '' else hk_membership_l end as _dv_partner
                    from staged
                    union all
                    select hk_membership_l, _dv_driver_1, ldts, hk_membership_l
                    from stored
                    where is_active and exists (select 1 from deliveries where deliveries._dv_driver_1 = stored._dv_driver_1 and deliveries.ldts = stored.ldts)
                ) as said
                where _dv_driver_1 <> '00000000000000000000000000000000'
            ) as compared
            where _dv_least <> _dv_greatest

            union all

            select present.hk_membership_l, present.ldts
            from (select * from present where _dv_driver_1 <> '00000000000000000000000000000000') as present
            join stored on stored.hk_membership_l = present.hk_membership_l and stored.ldts = present.ldts
            where not stored.is_active
        )

        select hk_membership_l, ldts
        from contested
    ) as found
    left join (
        with source_rows as (
            select
                cast(exported_on as timestamp) as ldts,
                'desk' as rsrc,
                exported_on,
                seq,
                op,
                member_id,
                email,
                phone,
                plan,
                club,
                _file,
                _loaded_at
            from main_desk.members
        ),

        -- The changes that the feed does not ignore.
        followed as (
            select *
            from source_rows
            where not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('b', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true))
        ),

        -- Text is escaped, so that no value can pass for a separator or for NULL.
        escaped as (
            select
                *,
                list_transform([member_id, club, plan, email, phone], lambda raw_text: case
                    when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
                    then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                        '\', '\\'),
                        '"', 'dv4dbt-quote-replacement'),
                        '^^', 'dv4dbt-null-replacement'),
                        '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
                    else raw_text
                end) as escaped_texts
            from followed
        ),

        -- Each hash input is put in quotes, and NULL is ^^.
        quoted as (
            select
                *,
                coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as member_id_upper,
                coalesce('"' || replace(upper(replace(escaped_texts[2], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as club_upper,
                coalesce('"' || escaped_texts[3] || '"', '^^') as plan_in,
                coalesce('"' || escaped_texts[4] || '"', '^^') as email_in,
                coalesce('"' || escaped_texts[5] || '"', '^^') as phone_in
            from escaped
        ),

        -- Inputs that are all NULL give the unknown key.
        hashed as (
            select
                *,
                coalesce(md5(nullif(member_id_upper, '^^')), '00000000000000000000000000000000') as hk_member_h,
                coalesce(md5(nullif(club_upper, '^^')), '00000000000000000000000000000000') as hk_club_h,
                coalesce(md5(nullif(concat_ws('||', member_id_upper, club_upper), '^^||^^')), '00000000000000000000000000000000') as hk_membership_l,
                coalesce(md5(nullif(plan_in, '^^')), '00000000000000000000000000000000') as hd_member_s,
                coalesce(md5(nullif(concat_ws('||', email_in, phone_in), '^^||^^')), '00000000000000000000000000000000') as hd_member_contact_s
            from quoted
        )

        select
            ldts,
            rsrc,
            seq,
            op,
            member_id,
            email,
            phone,
            plan,
            club,
            hk_member_h,
            hk_club_h,
            hk_membership_l,
            hd_member_s,
            hd_member_contact_s
        from hashed
    ) as staged on staged.hk_membership_l = found.hk_membership_l
) as found
limit 1;

-- Stop if a delivery would end more keys in membership_es than max_ended (50%) allows.
select error('a delivery would end more keys in membership_es than max_ended (50%) allows')
from (
    with delivered as (
        select distinct ldts as _dv_delivery
    from main.stg_members
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
    ),

    -- The rows that change a key's state.
    flips as (
        select *
        from (
            select *, coalesce(lag(is_active) over (partition by hk_membership_l order by ldts), false) as _dv_previous
            from (
                select hk_membership_l, ldts, is_active, 0 as _dv_new from main.membership_es
                union all
                select hk_membership_l, ldts, is_active, 1
                from (
                    with staged as (
                        select
                            hk_membership_l,
                            ldts + (case when count(seq) over (partition by hk_member_h, ldts) in (0, count(*) over (partition by hk_member_h, ldts)) then dense_rank() over (partition by hk_member_h, ldts order by seq) - 1 else 0 end) * interval '1 microsecond' as ldts,
                            rsrc,
                            true as is_active,
                            hk_member_h as _dv_driver_1,
                            (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true)) as _dv_deleted
                        from main.stg_members
                        where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
                    ),

                    -- The link's keys that have a delivered driving key.
                    partners as (
                        select distinct driven.*
                        from (select link.hk_membership_l, link.hk_member_h as _dv_driver_1 from main.membership_l as link) as driven
                        join (select distinct _dv_driver_1 from staged) as staged_keys on staged_keys._dv_driver_1 = driven._dv_driver_1
                    ),

                    stored as (
                        select sat.hk_membership_l, sat.ldts, sat.is_active, _dv_driver_1
                        from main.membership_es as sat
                        join partners on partners.hk_membership_l = sat.hk_membership_l
                    ),

                    -- A delete names no key that is in effect.
                    upserts as (
                        select *
                        from staged
                        where not _dv_deleted
                    ),

                    -- Duplicates count once.
                    present as (
                        select *
                        from (
                            select
                                *,
                                row_number() over (partition by hk_membership_l, ldts order by rsrc) as _dv_rank
                            from upserts
                        ) as ranked
                        where _dv_rank = 1
                    ),

                    -- Each change speaks for its driver alone.
                    deliveries as (
                        select distinct _dv_driver_1, ldts
                        from staged
                    ),

                    seen as (
                        select hk_membership_l, _dv_driver_1, ldts from present
                        union
                        select hk_membership_l, _dv_driver_1, ldts from stored where is_active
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
                        select distinct seen.hk_membership_l, successors._dv_next as ldts
                        from seen
                        join successors on successors._dv_driver_1 = seen._dv_driver_1 and successors.ldts = seen.ldts
                        where successors._dv_next is not null
                    ),

                    -- What the deliveries say: a key is active where it is present, and ends where it is first missed.
                    states as (
                        select hk_membership_l, ldts, rsrc, is_active
                        from present

                        union all

                        select hk_membership_l, ldts, 'SYSTEM', false
                        from expected
                        where not exists (select 1 from present where present.hk_membership_l = expected.hk_membership_l and present.ldts = expected.ldts)
                    ),

                    -- Stored and delivered states on one line of time. At one load date, a stored one stands.
                    timeline as (
                        select
                            *,
                            coalesce(lag(is_active) over (partition by hk_membership_l order by ldts), false) as _dv_previous
                        from (
                            select hk_membership_l, ldts, is_active, true as _dv_stored from stored
                            union all
                            select hk_membership_l, ldts, is_active, false as _dv_stored
                            from states
                            where not exists (select 1 from stored where stored.hk_membership_l = states.hk_membership_l and stored.ldts = states.ldts)
                        ) as merged
                    ),

                    changes as (
                        select hk_membership_l, ldts
                        from timeline
                        where not _dv_stored and is_active <> _dv_previous
                    )

                    select hk_membership_l, ldts, rsrc, is_active
                    from states
                    where exists (select 1 from changes where changes.hk_membership_l = states.hk_membership_l and changes.ldts = states.ldts)
                ) as new_rows
            ) as all_rows
        ) as compared
        where is_active <> _dv_previous
    ),

    -- The delivery of each row, which order_by may have moved.
    origins as (
        select *, case when ldts <= _dv_latest + (60000000) * interval '1 microsecond' then _dv_latest else ldts end as _dv_delivery
        from (
            select *, max(_dv_delivered) over (order by ldts) as _dv_latest
            from (
                select hk_membership_l, ldts, is_active, _dv_new, cast(null as timestamp) as _dv_delivered from flips
                union all
                select null, _dv_delivery, null, null, _dv_delivery from delivered
            ) as moments
        ) as dated
        where _dv_new is not null
    ),

    outcomes as (
        select _dv_delivery, sum(case when is_active then 1 else -1 end) as _dv_gain, max(_dv_new) as _dv_new
        from origins
        group by _dv_delivery, hk_membership_l
    ),

    totals as (
        select
            _dv_delivery,
            count(case when _dv_gain < 0 then 1 end) as _dv_ended,
            count(case when _dv_gain < 0 and _dv_new = 1 then 1 end) as _dv_newly_ended,
            sum(sum(_dv_gain)) over (order by _dv_delivery) - sum(_dv_gain) as _dv_active
        from outcomes
        group by _dv_delivery
    )

    select _dv_delivery as ldts, _dv_ended as ended, cast(_dv_active as bigint) as active_before
    from totals
    where _dv_ended * 100 > _dv_active * 50 and _dv_newly_ended > 0 and _dv_delivery in (select _dv_delivery from delivered)
) as found
limit 1;

insert into main.membership_es (hk_membership_l, ldts, rsrc, is_active)
with staged as (
    select
        hk_membership_l,
        ldts + (case when count(seq) over (partition by hk_member_h, ldts) in (0, count(*) over (partition by hk_member_h, ldts)) then dense_rank() over (partition by hk_member_h, ldts order by seq) - 1 else 0 end) * interval '1 microsecond' as ldts,
        rsrc,
        true as is_active,
        hk_member_h as _dv_driver_1,
        (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true)) as _dv_deleted
    from main.stg_members
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
),

-- The link's keys that have a delivered driving key.
partners as (
    select distinct driven.*
    from (select link.hk_membership_l, link.hk_member_h as _dv_driver_1 from main.membership_l as link) as driven
    join (select distinct _dv_driver_1 from staged) as staged_keys on staged_keys._dv_driver_1 = driven._dv_driver_1
),

stored as (
    select sat.hk_membership_l, sat.ldts, sat.is_active, _dv_driver_1
    from main.membership_es as sat
    join partners on partners.hk_membership_l = sat.hk_membership_l
),

-- A delete names no key that is in effect.
upserts as (
    select *
    from staged
    where not _dv_deleted
),

-- Duplicates count once.
present as (
    select *
    from (
        select
            *,
            row_number() over (partition by hk_membership_l, ldts order by rsrc) as _dv_rank
        from upserts
    ) as ranked
    where _dv_rank = 1
),

-- Each change speaks for its driver alone.
deliveries as (
    select distinct _dv_driver_1, ldts
    from staged
),

seen as (
    select hk_membership_l, _dv_driver_1, ldts from present
    union
    select hk_membership_l, _dv_driver_1, ldts from stored where is_active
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
    select distinct seen.hk_membership_l, successors._dv_next as ldts
    from seen
    join successors on successors._dv_driver_1 = seen._dv_driver_1 and successors.ldts = seen.ldts
    where successors._dv_next is not null
),

-- What the deliveries say: a key is active where it is present, and ends where it is first missed.
states as (
    select hk_membership_l, ldts, rsrc, is_active
    from present

    union all

    select hk_membership_l, ldts, 'SYSTEM', false
    from expected
    where not exists (select 1 from present where present.hk_membership_l = expected.hk_membership_l and present.ldts = expected.ldts)
),

-- Stored and delivered states on one line of time. At one load date, a stored one stands.
timeline as (
    select
        *,
        coalesce(lag(is_active) over (partition by hk_membership_l order by ldts), false) as _dv_previous
    from (
        select hk_membership_l, ldts, is_active, true as _dv_stored from stored
        union all
        select hk_membership_l, ldts, is_active, false as _dv_stored
        from states
        where not exists (select 1 from stored where stored.hk_membership_l = states.hk_membership_l and stored.ldts = states.ldts)
    ) as merged
),

changes as (
    select hk_membership_l, ldts
    from timeline
    where not _dv_stored and is_active <> _dv_previous
)

select hk_membership_l, ldts, rsrc, is_active
from states
where exists (select 1 from changes where changes.hk_membership_l = states.hk_membership_l and changes.ldts = states.ldts);

-- Hub member_h, from stg_members.

create table if not exists main.member_h (
    hk_member_h varchar,
    member_id varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.member_h (hk_member_h, member_id, ldts, rsrc)
with staged as (
    select distinct
        hk_member_h,
        member_id,
        ldts,
        rsrc
    from main.stg_members
    where (not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true)) or not hk_member_h = '00000000000000000000000000000000' and hk_member_h is not null and member_id is not null)
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_member_h
            order by ldts, member_id, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.member_h as stored
        where stored.hk_member_h = staged.hk_member_h
    )
)

select hk_member_h, member_id, ldts, rsrc
from unseen
where _dv_rank = 1;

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

-- Satellite member_contact_s, from stg_members.

create table if not exists main.member_contact_s (
    hk_member_h varchar,
    hd_member_contact_s varchar,
    ldts timestamp,
    rsrc varchar,
    email varchar,
    phone varchar
);

-- Stop if order_by moves rows of member_contact_s to or past the ldts of the next delivery.
select error('order_by moves rows of member_contact_s to or past the ldts of the next delivery')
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

insert into main.member_contact_s (hk_member_h, hd_member_contact_s, ldts, rsrc, email, phone)
with staged as (
    select
        hk_member_h,
        hd_member_contact_s,
        ldts + (case when count(seq) over (partition by hk_member_h, ldts) in (0, count(*) over (partition by hk_member_h, ldts)) then dense_rank() over (partition by hk_member_h, ldts order by seq) - 1 else 0 end) * interval '1 microsecond' as ldts,
        rsrc,
        email,
        phone
    from (
        select *
        from main.stg_members
        where not (coalesce(replace(upper(replace(trim(regexp_replace(op, '[\t\n\v\r]', '', 'g'), ' '), 'ß', chr(10))), chr(10), 'ß') in (replace(upper(replace('d', 'ß', chr(10))), chr(10), 'ß')), false) and coalesce(ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59'), true))
    ) as delivered
),

-- The stored versions of the staged keys.
stored as (
    select hk_member_h, ldts, hd_member_contact_s
    from main.member_contact_s as stored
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
        select hk_member_h, ldts, hd_member_contact_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_member_h, ldts, hd_member_contact_s as _dv_version, false as _dv_stored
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
        when _dv_has_rival then error('member_contact_s has two different versions of a key at one ldts: ' || coalesce(hk_member_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_member_h, ldts, hd_member_contact_s
            order by rsrc, email, phone
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_member_h = staged.hk_member_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_member_contact_s
    ) as changed
)

select hk_member_h, hd_member_contact_s, ldts, rsrc, email, phone
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_member_h, hd_member_contact_s, ldts, rsrc, email, phone
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_member_h = staged.hk_member_h);

-- Dimension dim_member, from member_h, member_s, member_contact_s.

create or replace view main.dim_member as
with hub as (
    select *
    from main.member_h
    where hk_member_h not in ('00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff')
),

-- When each version of member_s is in force.
sat_1 as (
    select
        hk_member_h,
        ldts,
        plan,
        coalesce(lead(ldts) over (partition by hk_member_h order by ldts, hd_member_s nulls first), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.member_s
),

-- When each version of member_contact_s is in force.
sat_2 as (
    select
        hk_member_h,
        ldts,
        email,
        phone,
        coalesce(lead(ldts) over (partition by hk_member_h order by ldts, hd_member_contact_s nulls first), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.member_contact_s
)

select
    hub.hk_member_h,
    hub.member_id,
    sat_1.plan,
    sat_2.email,
    sat_2.phone
from hub
left join sat_1
    on sat_1.hk_member_h = hub.hk_member_h
    and sat_1._dv_until = timestamp '9999-12-31 00:00:00'
left join sat_2
    on sat_2.hk_member_h = hub.hk_member_h
    and sat_2._dv_until = timestamp '9999-12-31 00:00:00';

-- Model current_members, from models/current_members.sql.

create or replace view main.current_members as
-- One row for each membership whose newest state is active.
with states as (
    select hk_membership_l, is_active, row_number() over (partition by hk_membership_l order by ldts desc) as age
    from main.membership_es
)

select members.member_id, clubs.club, members.plan, members.phone
from states
join main.membership_l as memberships on memberships.hk_membership_l = states.hk_membership_l
join main.dim_member as members on members.hk_member_h = memberships.hk_member_h
join main.club_h as clubs on clubs.hk_club_h = memberships.hk_club_h
where states.age = 1 and states.is_active;

commit;
