-- Written by dvkit generate. Change the project, not this file.
-- Dimension dim_customer, from customer_h, customer_s, customer_tier_s.

create or replace view main.dim_customer as
with hub as (
    select *
    from main.customer_h
    where hk_customer_h not in ('00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff')
),

-- When each version of customer_s is in force.
sat_1 as (
    select
        hk_customer_h,
        ldts,
        customer_name,
        city,
        coalesce(lead(ldts) over (partition by hk_customer_h order by ldts, hd_customer_s nulls first), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.customer_s
),

-- When each version of customer_tier_s is in force.
sat_2 as (
    select
        hk_customer_h,
        ldts,
        tier,
        coalesce(lead(ldts) over (partition by hk_customer_h order by ldts, tier nulls first), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.customer_tier_s
),

changes as (
    select hk_customer_h as _dv_key, ldts as _dv_from, ldts as _dv_sat_1, cast(null as timestamp) as _dv_sat_2
    from sat_1
    union all
    select hk_customer_h as _dv_key, ldts as _dv_from, cast(null as timestamp) as _dv_sat_1, ldts as _dv_sat_2
    from sat_2
),

-- A key's history starts when it is first seen, and has a new period at each change.
periods as (
    select
        _dv_key,
        _dv_from,
        max(max(_dv_sat_1)) over (partition by _dv_key order by _dv_from) as _dv_sat_1,
        max(max(_dv_sat_2)) over (partition by _dv_key order by _dv_from) as _dv_sat_2,
        lead(_dv_from) over (partition by _dv_key order by _dv_from) as _dv_next
    from (
        select hk_customer_h as _dv_key, ldts as _dv_from, cast(null as timestamp) as _dv_sat_1, cast(null as timestamp) as _dv_sat_2
        from hub
        where not exists (select 1 from changes where changes._dv_key = hub.hk_customer_h and changes._dv_from <= hub.ldts)
        union all
        select * from changes
    ) as starts
    group by _dv_key, _dv_from
)

select
    coalesce(md5(nullif(concat_ws('||', coalesce('"' || upper(hub.hk_customer_h) || '"', '^^'), coalesce('"' || cast(periods._dv_from as varchar) || '"', '^^')), '^^||^^')), '00000000000000000000000000000000') as customer_key,
    hub.hk_customer_h,
    hub.customer_id,
    sat_1.customer_name,
    sat_1.city,
    sat_2.tier,
    periods._dv_from as valid_from,
    coalesce(periods._dv_next - interval '1 microsecond', timestamp '8888-12-31 23:59:59') as valid_to,
    periods._dv_next is null as is_current
from hub
join periods on periods._dv_key = hub.hk_customer_h
left join sat_1
    on sat_1.hk_customer_h = hub.hk_customer_h
    and sat_1.ldts = periods._dv_sat_1
    and sat_1._dv_until > sat_1.ldts
left join sat_2
    on sat_2.hk_customer_h = hub.hk_customer_h
    and sat_2.ldts = periods._dv_sat_2
    and sat_2._dv_until > sat_2.ldts;
