-- Written by dvkit generate. Change the project, not this file.
-- Builds everything in order, once the sources are there.

begin;

create schema if not exists main;

-- Stage stg_categories, over erp.categories.

-- Stop if the ldts of stg_categories (delivered_at) is NULL in some rows.
select error('the ldts of stg_categories (delivered_at) is NULL in some rows')
from (
    with source_rows as (
        select
            delivered_at as ldts,
            'erp.categories' as rsrc,
            category_code,
            category_name,
            delivered_at,
            _file,
            _loaded_at
        from main_erp.categories
    )

    select _file, category_code, category_name, delivered_at, _loaded_at, ldts
    from source_rows
    where ldts is null
) as found
limit 1;

create or replace view main.stg_categories as
with source_rows as (
    select
        delivered_at as ldts,
        'erp.categories' as rsrc,
        category_code,
        category_name,
        delivered_at,
        _file,
        _loaded_at
    from main_erp.categories
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        case
            when regexp_matches(category_name, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(category_name, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else category_name
        end as category_name_text
    from source_rows
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || category_name_text || '"', '^^') as category_name_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(category_name_in, '^^')), '00000000000000000000000000000000') as hd_category_rs
    from quoted
)

select
    ldts,
    rsrc,
    category_code,
    category_name,
    hd_category_rs
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as category_code,
    '(unknown)' as category_name,
    '00000000000000000000000000000000' as hd_category_rs

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as category_code,
    '(error)' as category_name,
    'ffffffffffffffffffffffffffffffff' as hd_category_rs;

-- Reference hub category_rh, from stg_categories.

create table if not exists main.category_rh (
    category_code varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.category_rh (category_code, ldts, rsrc)
with staged as (
    select distinct
        category_code,
        ldts,
        rsrc
    from main.stg_categories
    where not (category_code is null)
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by category_code
            order by ldts, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.category_rh as stored
        where stored.category_code is not distinct from staged.category_code
    )
)

select category_code, ldts, rsrc
from unseen
where _dv_rank = 1;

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

-- End-dated view category_rs_v1, from category_rs.

create or replace view main.category_rs_v1 as
-- Of several versions at one load date, the greatest is in force.
with versions as (
    select
        *,
        lead(ldts) over (partition by category_code order by ldts, hd_category_rs nulls first) as _dv_next
    from (
        select *
        from main.category_rs as stored
        where stored.ldts <> timestamp '8888-12-31 23:59:59'
        union all
        select *
        from main.category_rs as stored
        where stored.ldts = timestamp '8888-12-31 23:59:59' and not exists (
            select 1
            from main.category_rs as code
            where code.category_code = stored.category_code
            and code.ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
        )
    ) as satellite
)

select
    category_code,
    hd_category_rs,
    ldts,
    rsrc,
    coalesce(_dv_next - interval '1 microsecond', timestamp '8888-12-31 23:59:59') as ledts,
    category_name
from versions;

-- Reference table category_rt, from category_rs_v1, category_rh.

create or replace view main.category_rt as
with load_dates as (
    select max(_dv_moment) as _dv_moment
    from (
        select ldts as _dv_moment from main.category_rs
    ) as loads
    where _dv_moment <> timestamp '8888-12-31 23:59:59'
),

-- When each version of category_rs is in force.
sat_1 as (
    select
        category_code,
        ldts,
        category_name,
        rsrc as _dv_rsrc,
        coalesce(lead(ldts) over (partition by category_code order by ldts, hd_category_rs nulls first), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.category_rs
)

select
    hub.category_code,
    load_dates._dv_moment as ldts,
    case
        when hub.ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59') then hub.rsrc
        when sat_1.ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59') then sat_1._dv_rsrc
        else hub.rsrc
    end as rsrc,
    sat_1.category_name
from main.category_rh as hub
join load_dates on load_dates._dv_moment is not null
left join sat_1
    on sat_1.category_code is not distinct from hub.category_code
    and sat_1.ldts <= load_dates._dv_moment
    and sat_1._dv_until > load_dates._dv_moment
-- A late delivery corrects the satellites, but not the hub's load date.
where hub.ldts <= load_dates._dv_moment or sat_1.ldts is not null;

-- Model dim_category, from models/marts/dim_category.sql.

create or replace view main.dim_category as
select category_code, category_name
from main.category_rt
where rsrc <> 'SYSTEM'  -- the unknown ghost
;

-- Stage stg_products, over erp.products.

-- Stop if the ldts of stg_products (delivered_at) is NULL in some rows.
select error('the ldts of stg_products (delivered_at) is NULL in some rows')
from (
    with source_rows as (
        select
            delivered_at as ldts,
            'erp.products' as rsrc,
            sku,
            product_name,
            category_code,
            list_price_minor,
            delivered_at,
            _file,
            _loaded_at
        from main_erp.products
    )

    select _file, sku, product_name, category_code, list_price_minor, delivered_at, ldts
    from source_rows
    where ldts is null
) as found
limit 1;

create or replace view main.stg_products as
with source_rows as (
    select
        delivered_at as ldts,
        'erp.products' as rsrc,
        sku,
        product_name,
        category_code,
        list_price_minor,
        delivered_at,
        _file,
        _loaded_at
    from main_erp.products
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([sku, product_name, category_code], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from source_rows
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as sku_upper,
        coalesce('"' || escaped_texts[2] || '"', '^^') as product_name_in,
        coalesce('"' || escaped_texts[3] || '"', '^^') as category_code_in,
        coalesce('"' || cast(list_price_minor as varchar) || '"', '^^') as list_price_minor_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(sku_upper, '^^')), '00000000000000000000000000000000') as hk_product_h,
        coalesce(md5(nullif(concat_ws('||', product_name_in, category_code_in), '^^||^^')), '00000000000000000000000000000000') as hd_product_s,
        coalesce(md5(nullif(list_price_minor_in, '^^')), '00000000000000000000000000000000') as hd_product_price_s
    from quoted
)

select
    ldts,
    rsrc,
    sku,
    product_name,
    category_code,
    list_price_minor,
    hk_product_h,
    hd_product_s,
    hd_product_price_s
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as sku,
    '(unknown)' as product_name,
    '(unknown)' as category_code,
    cast(-1 as bigint) as list_price_minor,
    '00000000000000000000000000000000' as hk_product_h,
    '00000000000000000000000000000000' as hd_product_s,
    '00000000000000000000000000000000' as hd_product_price_s

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as sku,
    '(error)' as product_name,
    '(error)' as category_code,
    cast(-2 as bigint) as list_price_minor,
    'ffffffffffffffffffffffffffffffff' as hk_product_h,
    'ffffffffffffffffffffffffffffffff' as hd_product_s,
    'ffffffffffffffffffffffffffffffff' as hd_product_price_s;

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

-- Satellite product_price_s, from stg_products.

create table if not exists main.product_price_s (
    hk_product_h varchar,
    hd_product_price_s varchar,
    ldts timestamp,
    rsrc varchar,
    list_price_minor bigint
);

insert into main.product_price_s (hk_product_h, hd_product_price_s, ldts, rsrc, list_price_minor)
with staged as (
    select
        hk_product_h,
        hd_product_price_s,
        ldts,
        rsrc,
        list_price_minor
    from main.stg_products
),

-- The stored versions of the staged keys.
stored as (
    select hk_product_h, ldts, hd_product_price_s
    from main.product_price_s as stored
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
        select hk_product_h, ldts, hd_product_price_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_product_h, ldts, hd_product_price_s as _dv_version, false as _dv_stored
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
        when _dv_has_rival then error('product_price_s has two different versions of a key at one ldts: ' || coalesce(hk_product_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_product_h, ldts, hd_product_price_s
            order by rsrc, list_price_minor
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_product_h = staged.hk_product_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_product_price_s
    ) as changed
)

select hk_product_h, hd_product_price_s, ldts, rsrc, list_price_minor
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_product_h, hd_product_price_s, ldts, rsrc, list_price_minor
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_product_h = staged.hk_product_h);

-- Stage stg_listings, over erp.listings.

-- Stop if the ldts of stg_listings (delivered_at) is NULL in some rows.
select error('the ldts of stg_listings (delivered_at) is NULL in some rows')
from (
    with source_rows as (
        select
            delivered_at as ldts,
            'erp.listings' as rsrc,
            store_id,
            store_name,
            sku,
            delivered_at,
            _file,
            _loaded_at
        from main_erp.listings
    )

    select _file, store_id, store_name, sku, delivered_at, ldts
    from source_rows
    where ldts is null
) as found
limit 1;

create or replace view main.stg_listings as
with source_rows as (
    select
        delivered_at as ldts,
        'erp.listings' as rsrc,
        store_id,
        store_name,
        sku,
        delivered_at,
        _file,
        _loaded_at
    from main_erp.listings
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([store_id, sku, store_name], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from source_rows
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as store_id_upper,
        coalesce('"' || replace(upper(replace(escaped_texts[2], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as sku_upper,
        coalesce('"' || escaped_texts[3] || '"', '^^') as store_name_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(store_id_upper, '^^')), '00000000000000000000000000000000') as hk_store_h,
        coalesce(md5(nullif(sku_upper, '^^')), '00000000000000000000000000000000') as hk_product_h,
        coalesce(md5(nullif(concat_ws('||', store_id_upper, sku_upper), '^^||^^')), '00000000000000000000000000000000') as hk_listing_l,
        coalesce(md5(nullif(store_name_in, '^^')), '00000000000000000000000000000000') as hd_store_s
    from quoted
)

select
    ldts,
    rsrc,
    store_id,
    store_name,
    sku,
    hk_store_h,
    hk_product_h,
    hk_listing_l,
    hd_store_s
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as store_id,
    '(unknown)' as store_name,
    '(unknown)' as sku,
    '00000000000000000000000000000000' as hk_store_h,
    '00000000000000000000000000000000' as hk_product_h,
    '00000000000000000000000000000000' as hk_listing_l,
    '00000000000000000000000000000000' as hd_store_s

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as store_id,
    '(error)' as store_name,
    '(error)' as sku,
    'ffffffffffffffffffffffffffffffff' as hk_store_h,
    'ffffffffffffffffffffffffffffffff' as hk_product_h,
    'ffffffffffffffffffffffffffffffff' as hk_listing_l,
    'ffffffffffffffffffffffffffffffff' as hd_store_s;

-- Stage stg_supplies, over erp.supplies.

-- Stop if the ldts of stg_supplies (delivered_at) is NULL in some rows.
select error('the ldts of stg_supplies (delivered_at) is NULL in some rows')
from (
    with source_rows as (
        select
            delivered_at as ldts,
            'erp.supplies' as rsrc,
            sku,
            supplier_id,
            supplier_name,
            delivered_at,
            _file,
            _loaded_at
        from main_erp.supplies
    )

    select _file, sku, supplier_id, supplier_name, delivered_at, ldts
    from source_rows
    where ldts is null
) as found
limit 1;

create or replace view main.stg_supplies as
with source_rows as (
    select
        delivered_at as ldts,
        'erp.supplies' as rsrc,
        sku,
        supplier_id,
        supplier_name,
        delivered_at,
        _file,
        _loaded_at
    from main_erp.supplies
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([sku, supplier_id, supplier_name], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from source_rows
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as sku_upper,
        coalesce('"' || replace(upper(replace(escaped_texts[2], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as supplier_id_upper,
        coalesce('"' || escaped_texts[3] || '"', '^^') as supplier_name_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(sku_upper, '^^')), '00000000000000000000000000000000') as hk_product_h,
        coalesce(md5(nullif(supplier_id_upper, '^^')), '00000000000000000000000000000000') as hk_supplier_h,
        coalesce(md5(nullif(concat_ws('||', sku_upper, supplier_id_upper), '^^||^^')), '00000000000000000000000000000000') as hk_supply_l,
        coalesce(md5(nullif(supplier_name_in, '^^')), '00000000000000000000000000000000') as hd_supplier_s
    from quoted
)

select
    ldts,
    rsrc,
    sku,
    supplier_id,
    supplier_name,
    hk_product_h,
    hk_supplier_h,
    hk_supply_l,
    hd_supplier_s
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as sku,
    '(unknown)' as supplier_id,
    '(unknown)' as supplier_name,
    '00000000000000000000000000000000' as hk_product_h,
    '00000000000000000000000000000000' as hk_supplier_h,
    '00000000000000000000000000000000' as hk_supply_l,
    '00000000000000000000000000000000' as hd_supplier_s

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as sku,
    '(error)' as supplier_id,
    '(error)' as supplier_name,
    'ffffffffffffffffffffffffffffffff' as hk_product_h,
    'ffffffffffffffffffffffffffffffff' as hk_supplier_h,
    'ffffffffffffffffffffffffffffffff' as hk_supply_l,
    'ffffffffffffffffffffffffffffffff' as hd_supplier_s;

-- Stage stg_lines, over till.lines.

-- Stop if the ldts of stg_lines (delivered_at) is NULL in some rows.
select error('the ldts of stg_lines (delivered_at) is NULL in some rows')
from (
    with source_rows as (
        select
            delivered_at as ldts,
            'till.lines' as rsrc,
            receipt_no,
            line_no,
            sku,
            quantity,
            amount_minor,
            delivered_at,
            _file,
            _loaded_at
        from main_till.lines
    )

    select _file, receipt_no, line_no, sku, quantity, amount_minor, ldts
    from source_rows
    where ldts is null
) as found
limit 1;

create or replace view main.stg_lines as
with source_rows as (
    select
        delivered_at as ldts,
        'till.lines' as rsrc,
        receipt_no,
        line_no,
        sku,
        quantity,
        amount_minor,
        delivered_at,
        _file,
        _loaded_at
    from main_till.lines
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([receipt_no, sku], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from source_rows
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as receipt_no_upper,
        coalesce('"' || replace(upper(replace(escaped_texts[2], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as sku_upper,
        coalesce('"' || cast(line_no as varchar) || '"', '^^') as line_no_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(receipt_no_upper, '^^')), '00000000000000000000000000000000') as hk_receipt_h,
        coalesce(md5(nullif(sku_upper, '^^')), '00000000000000000000000000000000') as hk_product_h,
        coalesce(md5(nullif(concat_ws('||', receipt_no_upper, sku_upper, line_no_in), '^^||^^||^^')), '00000000000000000000000000000000') as hk_receipt_line_l
    from quoted
)

select
    ldts,
    rsrc,
    receipt_no,
    line_no,
    sku,
    quantity,
    amount_minor,
    hk_receipt_h,
    hk_product_h,
    hk_receipt_line_l
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as receipt_no,
    -1 as line_no,
    '(unknown)' as sku,
    -1 as quantity,
    cast(-1 as bigint) as amount_minor,
    '00000000000000000000000000000000' as hk_receipt_h,
    '00000000000000000000000000000000' as hk_product_h,
    '00000000000000000000000000000000' as hk_receipt_line_l

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as receipt_no,
    -2 as line_no,
    '(error)' as sku,
    -2 as quantity,
    cast(-2 as bigint) as amount_minor,
    'ffffffffffffffffffffffffffffffff' as hk_receipt_h,
    'ffffffffffffffffffffffffffffffff' as hk_product_h,
    'ffffffffffffffffffffffffffffffff' as hk_receipt_line_l;

-- Hub product_h, from stg_products, stg_listings, stg_supplies, stg_lines.

create table if not exists main.product_h (
    hk_product_h varchar,
    sku varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.product_h (hk_product_h, sku, ldts, rsrc)
with staged as (
    select distinct
        hk_product_h,
        sku,
        ldts,
        rsrc,
        1 as _dv_source
    from main.stg_products

    union all

    select distinct
        hk_product_h,
        sku,
        ldts,
        rsrc,
        2 as _dv_source
    from main.stg_listings

    union all

    select distinct
        hk_product_h,
        sku,
        ldts,
        rsrc,
        3 as _dv_source
    from main.stg_supplies

    union all

    select distinct
        hk_product_h,
        sku,
        ldts,
        rsrc,
        4 as _dv_source
    from main.stg_lines
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_product_h
            order by ldts, _dv_source, sku, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.product_h as stored
        where stored.hk_product_h = staged.hk_product_h
    )
)

select hk_product_h, sku, ldts, rsrc
from unseen
where _dv_rank = 1;

-- Snapshot control snapshots.

create table if not exists main.snapshots (
    sdts timestamp,
    force_active boolean,
    replacement_sdts timestamp,
    caption varchar,
    is_hourly boolean,
    is_daily boolean,
    is_beginning_of_week boolean,
    is_end_of_week boolean,
    is_beginning_of_month boolean,
    is_end_of_month boolean,
    is_beginning_of_quarter boolean,
    is_end_of_quarter boolean,
    is_beginning_of_year boolean,
    is_end_of_year boolean,
    comment varchar
);

insert into main.snapshots (sdts, force_active, replacement_sdts, caption, is_hourly, is_daily, is_beginning_of_week, is_end_of_week, is_beginning_of_month, is_end_of_month, is_beginning_of_quarter, is_end_of_quarter, is_beginning_of_year, is_end_of_year, comment)
with days as (
    select cast(step as date) as _dv_day
    from generate_series(cast(date '2024-03-04' as timestamp), cast(date '2024-03-18' as timestamp), interval '1 day') as steps (step)
),

new_days as (
    select _dv_day, cast(_dv_day + interval '1' day as date) as _dv_next_day
    from days
    where not exists (select 1 from main.snapshots as stored where cast(stored.sdts as date) = days._dv_day)
)

select
    _dv_day + time '07:00:00' as sdts,
    true as force_active,
    _dv_day + time '07:00:00' as replacement_sdts,
    'Snapshot ' || cast(_dv_day as varchar) as caption,
    true as is_hourly,
    false as is_daily,
    _dv_day = cast(date_trunc('week', cast(_dv_day as timestamp)) as date) as is_beginning_of_week,
    _dv_next_day = cast(date_trunc('week', cast(_dv_next_day as timestamp)) as date) as is_end_of_week,
    _dv_day = cast(date_trunc('month', cast(_dv_day as timestamp)) as date) as is_beginning_of_month,
    _dv_next_day = cast(date_trunc('month', cast(_dv_next_day as timestamp)) as date) as is_end_of_month,
    _dv_day = cast(date_trunc('quarter', cast(_dv_day as timestamp)) as date) as is_beginning_of_quarter,
    _dv_next_day = cast(date_trunc('quarter', cast(_dv_next_day as timestamp)) as date) as is_end_of_quarter,
    _dv_day = cast(date_trunc('year', cast(_dv_day as timestamp)) as date) as is_beginning_of_year,
    _dv_next_day = cast(date_trunc('year', cast(_dv_next_day as timestamp)) as date) as is_end_of_year,
    cast(null as varchar) as comment
from new_days;

-- Snapshot view snapshots_v1, from snapshots.

create or replace view main.snapshots_v1 as
with dated as (
    select *, cast(sdts as date) as _dv_day, cast(current_timestamp at time zone 'UTC' as date) as _dv_today
    from main.snapshots
)

select
    sdts,
    replacement_sdts,
    force_active and (
        is_beginning_of_week
    ) as is_active,
    sdts = max(sdts) over () as is_latest,
    caption,
    is_hourly,
    is_daily,
    is_beginning_of_week,
    is_end_of_week,
    is_beginning_of_month,
    is_end_of_month,
    is_beginning_of_quarter,
    is_end_of_quarter,
    is_beginning_of_year,
    is_end_of_year,
    cast(date_trunc('year', cast(_dv_day as timestamp)) as date) = cast(date_trunc('year', cast(_dv_today as timestamp)) as date) as is_current_year,
    cast(date_trunc('year', cast(_dv_day as timestamp)) as date) = cast(date_trunc('year', cast(cast(_dv_today + interval '-1' year as date) as timestamp)) as date) as is_last_year,
    _dv_day between cast(_dv_today + interval '-1' year as date) and _dv_today as is_rolling_year,
    _dv_day between cast(_dv_today + interval '-2' year as date) and cast(_dv_today + interval '-1' year as date) as is_last_rolling_year,
    comment
from dated;

-- PIT product_pit, from product_h, snapshots_v1, product_s, product_price_s.

create table if not exists main.product_pit (
    dimension_key varchar,
    hk_product_h varchar,
    sdts timestamp,
    hk_product_s varchar,
    ldts_product_s timestamp,
    hk_product_price_s varchar,
    ldts_product_price_s timestamp
);

-- Snapshots that are no longer active leave.
delete from main.product_pit
where sdts not in (select sdts from main.snapshots_v1 where sdts is not null and is_active);

-- So do keys that a rebuilt hub or link no longer holds.
delete from main.product_pit
where hk_product_h in (
    select hk_product_h
    from main.product_pit as stored
    where not exists (select 1 from main.product_h as tracked where tracked.hk_product_h = stored.hk_product_h)
);

-- Snapshots are made again from the first that a late row of product_s has touched.
delete from main.product_pit
where sdts >= (
    select min(pit.sdts)
    from main.product_pit as pit
    join main.product_s as sat on sat.hk_product_h = pit.hk_product_h
    where sat.ldts <= pit.sdts
        and (pit.ldts_product_s is null or sat.ldts > pit.ldts_product_s)
);

-- Snapshots are made again from the first that a late row of product_price_s has touched.
delete from main.product_pit
where sdts >= (
    select min(pit.sdts)
    from main.product_pit as pit
    join main.product_price_s as sat on sat.hk_product_h = pit.hk_product_h
    where sat.ldts <= pit.sdts
        and (pit.ldts_product_price_s is null or sat.ldts > pit.ldts_product_price_s)
);

insert into main.product_pit (dimension_key, hk_product_h, sdts, hk_product_s, ldts_product_s, hk_product_price_s, ldts_product_price_s)
with snapshots as (
    select distinct sdts
    from main.snapshots_v1
    where sdts is not null and is_active
),

new_snapshots as (
    select *
    from snapshots
    where not exists (select 1 from main.product_pit as stored where stored.sdts = snapshots.sdts)
),

new_keys as (
    select hk_product_h
    from main.product_h as tracked
    where not exists (select 1 from main.product_pit as stored where stored.hk_product_h = tracked.hk_product_h)
),

-- Every key at each new snapshot, and each new key at the others.
wanted as (
    select tracked.hk_product_h, new_snapshots.*
    from main.product_h as tracked
    cross join new_snapshots

    union all

    select new_keys.hk_product_h, snapshots.*
    from new_keys
    cross join snapshots
    where snapshots.sdts not in (select sdts from new_snapshots)
),

-- When each version of product_s is in force.
sat_1 as (
    select
        hk_product_h,
        ldts,
        coalesce(lead(ldts) over (partition by hk_product_h order by ldts), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.product_s
),

-- When each version of product_price_s is in force.
sat_2 as (
    select
        hk_product_h,
        ldts,
        coalesce(lead(ldts) over (partition by hk_product_h order by ldts), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.product_price_s
)

select
    coalesce(md5(nullif(concat_ws('||', coalesce('"' || upper(wanted.hk_product_h) || '"', '^^'), coalesce('"' || cast(wanted.sdts as varchar) || '"', '^^')), '^^||^^')), '00000000000000000000000000000000') as dimension_key,
    wanted.hk_product_h,
    wanted.sdts,
    coalesce(sat_1.hk_product_h, '00000000000000000000000000000000') as hk_product_s,
    coalesce(sat_1.ldts, timestamp '0001-01-01 00:00:01') as ldts_product_s,
    coalesce(sat_2.hk_product_h, '00000000000000000000000000000000') as hk_product_price_s,
    coalesce(sat_2.ldts, timestamp '0001-01-01 00:00:01') as ldts_product_price_s
from wanted
left join sat_1
    on sat_1.hk_product_h = wanted.hk_product_h
    and sat_1.ldts <= wanted.sdts
    and sat_1._dv_until > wanted.sdts
left join sat_2
    on sat_2.hk_product_h = wanted.hk_product_h
    and sat_2.ldts <= wanted.sdts
    and sat_2._dv_until > wanted.sdts;

-- Stage stg_receipts, over till.receipts.

-- Stop if the ldts of stg_receipts (delivered_at) is NULL in some rows.
select error('the ldts of stg_receipts (delivered_at) is NULL in some rows')
from (
    with source_rows as (
        select
            delivered_at as ldts,
            'till.receipts' as rsrc,
            receipt_no,
            store_id,
            customer_id,
            sold_at,
            total_minor,
            delivered_at,
            _file,
            _loaded_at
        from main_till.receipts
    )

    select _file, receipt_no, store_id, customer_id, sold_at, total_minor, ldts
    from source_rows
    where ldts is null
) as found
limit 1;

create or replace view main.stg_receipts as
with source_rows as (
    select
        delivered_at as ldts,
        'till.receipts' as rsrc,
        receipt_no,
        store_id,
        customer_id,
        sold_at,
        total_minor,
        delivered_at,
        _file,
        _loaded_at
    from main_till.receipts
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([receipt_no, store_id, customer_id], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from source_rows
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as receipt_no_upper,
        coalesce('"' || replace(upper(replace(escaped_texts[2], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as store_id_upper,
        coalesce('"' || replace(upper(replace(escaped_texts[3], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as customer_id_upper
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(receipt_no_upper, '^^')), '00000000000000000000000000000000') as hk_receipt_h,
        coalesce(md5(nullif(store_id_upper, '^^')), '00000000000000000000000000000000') as hk_store_h,
        coalesce(md5(nullif(customer_id_upper, '^^')), '00000000000000000000000000000000') as hk_customer_h,
        coalesce(md5(nullif(concat_ws('||', receipt_no_upper, store_id_upper, customer_id_upper), '^^||^^||^^')), '00000000000000000000000000000000') as hk_sale_nl
    from quoted
)

select
    ldts,
    rsrc,
    receipt_no,
    store_id,
    customer_id,
    sold_at,
    total_minor,
    hk_receipt_h,
    hk_store_h,
    hk_customer_h,
    hk_sale_nl
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as receipt_no,
    '(unknown)' as store_id,
    '(unknown)' as customer_id,
    timestamp '0001-01-01 00:00:01' as sold_at,
    cast(-1 as bigint) as total_minor,
    '00000000000000000000000000000000' as hk_receipt_h,
    '00000000000000000000000000000000' as hk_store_h,
    '00000000000000000000000000000000' as hk_customer_h,
    '00000000000000000000000000000000' as hk_sale_nl

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as receipt_no,
    '(error)' as store_id,
    '(error)' as customer_id,
    timestamp '8888-12-31 23:59:59' as sold_at,
    cast(-2 as bigint) as total_minor,
    'ffffffffffffffffffffffffffffffff' as hk_receipt_h,
    'ffffffffffffffffffffffffffffffff' as hk_store_h,
    'ffffffffffffffffffffffffffffffff' as hk_customer_h,
    'ffffffffffffffffffffffffffffffff' as hk_sale_nl;

-- Hub store_h, from stg_listings, stg_receipts.

create table if not exists main.store_h (
    hk_store_h varchar,
    store_id varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.store_h (hk_store_h, store_id, ldts, rsrc)
with staged as (
    select distinct
        hk_store_h,
        store_id,
        ldts,
        rsrc,
        1 as _dv_source
    from main.stg_listings

    union all

    select distinct
        hk_store_h,
        store_id,
        ldts,
        rsrc,
        2 as _dv_source
    from main.stg_receipts
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_store_h
            order by ldts, _dv_source, store_id, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.store_h as stored
        where stored.hk_store_h = staged.hk_store_h
    )
)

select hk_store_h, store_id, ldts, rsrc
from unseen
where _dv_rank = 1;

-- Link listing_l, from stg_listings.

create table if not exists main.listing_l (
    hk_listing_l varchar,
    hk_store_h varchar,
    hk_product_h varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.listing_l (hk_listing_l, hk_store_h, hk_product_h, ldts, rsrc)
with staged as (
    select
        hk_listing_l,
        hk_store_h,
        hk_product_h,
        ldts,
        rsrc
    from main.stg_listings
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_listing_l
    from (select hk_listing_l from staged group by hk_listing_l having count(*) > 1) as seen
    left join main.listing_l as stored on stored.hk_listing_l = seen.hk_listing_l
    where stored.hk_listing_l is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_listing_l
            order by ldts, hk_store_h, hk_product_h, rsrc
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_listing_l = staged.hk_listing_l)
)

select hk_listing_l, hk_store_h, hk_product_h, ldts, rsrc
from unseen
where _dv_rank = 1

union all

select staged.hk_listing_l, staged.hk_store_h, staged.hk_product_h, staged.ldts, staged.rsrc
from staged
left join main.listing_l as stored on stored.hk_listing_l = staged.hk_listing_l
left join repeated on repeated.hk_listing_l = staged.hk_listing_l
where stored.hk_listing_l is null and repeated.hk_listing_l is null;

-- Link supply_l, from stg_supplies.

create table if not exists main.supply_l (
    hk_supply_l varchar,
    hk_product_h varchar,
    hk_supplier_h varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.supply_l (hk_supply_l, hk_product_h, hk_supplier_h, ldts, rsrc)
with staged as (
    select
        hk_supply_l,
        hk_product_h,
        hk_supplier_h,
        ldts,
        rsrc
    from main.stg_supplies
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_supply_l
    from (select hk_supply_l from staged group by hk_supply_l having count(*) > 1) as seen
    left join main.supply_l as stored on stored.hk_supply_l = seen.hk_supply_l
    where stored.hk_supply_l is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_supply_l
            order by ldts, hk_product_h, hk_supplier_h, rsrc
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_supply_l = staged.hk_supply_l)
)

select hk_supply_l, hk_product_h, hk_supplier_h, ldts, rsrc
from unseen
where _dv_rank = 1

union all

select staged.hk_supply_l, staged.hk_product_h, staged.hk_supplier_h, staged.ldts, staged.rsrc
from staged
left join main.supply_l as stored on stored.hk_supply_l = staged.hk_supply_l
left join repeated on repeated.hk_supply_l = staged.hk_supply_l
where stored.hk_supply_l is null and repeated.hk_supply_l is null;

-- Effectivity satellite listing_es, from stg_listings.

create table if not exists main.listing_es (
    hk_listing_l varchar,
    ldts timestamp,
    rsrc varchar,
    is_active boolean
);

insert into main.listing_es (hk_listing_l, ldts, rsrc, is_active)
with staged as (
    select
        hk_listing_l,
        ldts,
        rsrc,
        true as is_active
    from main.stg_listings
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
),

-- Duplicates count once.
present as (
    select *
    from (
        select
            *,
            row_number() over (partition by hk_listing_l, ldts order by rsrc) as _dv_rank
        from staged
    ) as ranked
    where _dv_rank = 1
),

-- Each load date is a full delivery.
deliveries as (
    select distinct ldts
    from present
),

stored as (
    select hk_listing_l, ldts, is_active
    from main.listing_es
),

seen as (
    select hk_listing_l, ldts from present
    union
    select hk_listing_l, ldts from stored where is_active
),

-- For each moment at which a key was seen, the next delivery that could have held it.
successors as (
    select
        ldts,
        min(min(_dv_delivered)) over (
            order by ldts desc
            rows between unbounded preceding and 1 preceding
        ) as _dv_next
    from (
        select ldts, ldts as _dv_delivered from deliveries
        union all
        select distinct ldts, cast(null as timestamp) from seen
    ) as moments
    group by ldts
),

expected as (
    select distinct seen.hk_listing_l, successors._dv_next as ldts
    from seen
    join successors on successors.ldts = seen.ldts
    where successors._dv_next is not null
),

-- What the deliveries say: a key is active where it is present, and ends where it is first missed.
states as (
    select hk_listing_l, ldts, rsrc, is_active
    from present

    union all

    select hk_listing_l, ldts, 'SYSTEM', false
    from expected
    where not exists (select 1 from present where present.hk_listing_l = expected.hk_listing_l and present.ldts = expected.ldts)
),

-- Stored and delivered states on one line of time. At one load date, a stored one stands.
timeline as (
    select
        *,
        coalesce(lag(is_active) over (partition by hk_listing_l order by ldts), false) as _dv_previous
    from (
        select hk_listing_l, ldts, is_active, true as _dv_stored from stored
        union all
        select hk_listing_l, ldts, is_active, false as _dv_stored
        from states
        where not exists (select 1 from stored where stored.hk_listing_l = states.hk_listing_l and stored.ldts = states.ldts)
    ) as merged
),

changes as (
    select hk_listing_l, ldts
    from timeline
    where not _dv_stored and is_active <> _dv_previous
)

select hk_listing_l, ldts, rsrc, is_active
from states
where exists (select 1 from changes where changes.hk_listing_l = states.hk_listing_l and changes.ldts = states.ldts);

-- Effectivity satellite supply_es, from stg_supplies, supply_l.

create table if not exists main.supply_es (
    hk_supply_l varchar,
    ldts timestamp,
    rsrc varchar,
    is_active boolean
);

-- Stop if supply_es reads its driving key from supply_l, which lacks some delivered keys.
select error('supply_es reads its driving key from supply_l, which lacks some delivered keys')
from (
    select distinct hk_supply_l
    from main.stg_supplies as staged
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
        and not exists (select 1 from main.supply_l as link where link.hk_supply_l = staged.hk_supply_l)
) as found
limit 1;

insert into main.supply_es (hk_supply_l, ldts, rsrc, is_active)
with staged as (
    select
        hk_supply_l,
        ldts,
        rsrc,
        true as is_active,
        hk_product_h as _dv_driver_1
    from main.stg_supplies
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
),

-- Duplicates count once.
present as (
    select *
    from (
        select
            *,
            row_number() over (partition by hk_supply_l, ldts order by rsrc) as _dv_rank
        from staged
    ) as ranked
    where _dv_rank = 1
),

-- A delivery speaks only for the driving keys in it.
deliveries as (
    select distinct _dv_driver_1, ldts
    from present
),

-- The link's keys that have a delivered driving key.
partners as (
    select distinct driven.*
    from (select link.hk_supply_l, link.hk_product_h as _dv_driver_1 from main.supply_l as link) as driven
    join (select distinct _dv_driver_1 from staged) as staged_keys on staged_keys._dv_driver_1 = driven._dv_driver_1
),

stored as (
    select sat.hk_supply_l, sat.ldts, sat.is_active, _dv_driver_1
    from main.supply_es as sat
    join partners on partners.hk_supply_l = sat.hk_supply_l
),

seen as (
    select hk_supply_l, _dv_driver_1, ldts from present
    union
    select hk_supply_l, _dv_driver_1, ldts from stored where is_active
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
    select distinct seen.hk_supply_l, successors._dv_next as ldts
    from seen
    join successors on successors._dv_driver_1 = seen._dv_driver_1 and successors.ldts = seen.ldts
    where successors._dv_next is not null
),

-- What the deliveries say: a key is active where it is present, and ends where it is first missed.
states as (
    select hk_supply_l, ldts, rsrc, is_active
    from present

    union all

    select hk_supply_l, ldts, 'SYSTEM', false
    from expected
    where not exists (select 1 from present where present.hk_supply_l = expected.hk_supply_l and present.ldts = expected.ldts)
),

-- Stored and delivered states on one line of time. At one load date, a stored one stands.
timeline as (
    select
        *,
        coalesce(lag(is_active) over (partition by hk_supply_l order by ldts), false) as _dv_previous
    from (
        select hk_supply_l, ldts, is_active, true as _dv_stored from stored
        union all
        select hk_supply_l, ldts, is_active, false as _dv_stored
        from states
        where not exists (select 1 from stored where stored.hk_supply_l = states.hk_supply_l and stored.ldts = states.ldts)
    ) as merged
),

changes as (
    select hk_supply_l, ldts
    from timeline
    where not _dv_stored and is_active <> _dv_previous
)

select hk_supply_l, ldts, rsrc, is_active
from states
where exists (select 1 from changes where changes.hk_supply_l = states.hk_supply_l and changes.ldts = states.ldts);

-- Bridge assortment_bridge, from store_h, snapshots_v1, listing_l, listing_es, supply_l, supply_es.

create table if not exists main.assortment_bridge (
    sdts timestamp,
    hk_store_h varchar,
    hk_listing_l varchar,
    hk_product_h varchar,
    hk_supply_l varchar,
    hk_supplier_h varchar
);

-- Without a journal, every snapshot is made again.
delete from main.assortment_bridge where true;

insert into main.assortment_bridge (sdts, hk_store_h, hk_listing_l, hk_product_h, hk_supply_l, hk_supplier_h)
with snapshots as (
    select distinct sdts
    from main.snapshots_v1
    where sdts is not null and is_active
),

new_snapshots as (
    select *
    from snapshots
    where not exists (select 1 from main.assortment_bridge as stored where stored.sdts = snapshots.sdts)
),

-- When each version of listing_es is in force.
effectivity_1 as (
    select
        hk_listing_l,
        ldts,
        is_active,
        coalesce(lead(ldts) over (partition by hk_listing_l order by ldts), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.listing_es
),

-- When each version of supply_es is in force.
effectivity_2 as (
    select
        hk_supply_l,
        ldts,
        is_active,
        coalesce(lead(ldts) over (partition by hk_supply_l order by ldts), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.supply_es
)

select
    new_snapshots.sdts,
    link_1.hk_store_h,
    link_1.hk_listing_l,
    link_1.hk_product_h,
    link_2.hk_supply_l,
    link_2.hk_supplier_h
from new_snapshots
join main.listing_l as link_1
    on link_1.ldts > timestamp '0001-01-01 00:00:01'
join effectivity_1
    on effectivity_1.hk_listing_l = link_1.hk_listing_l
    and effectivity_1.ldts <= new_snapshots.sdts
    and effectivity_1._dv_until > new_snapshots.sdts
    and effectivity_1.is_active
join main.supply_l as link_2
    on link_2.hk_product_h = link_1.hk_product_h
    and link_2.hk_product_h <> '00000000000000000000000000000000'
    and link_2.ldts > timestamp '0001-01-01 00:00:01'
join effectivity_2
    on effectivity_2.hk_supply_l = link_2.hk_supply_l
    and effectivity_2.ldts <= new_snapshots.sdts
    and effectivity_2._dv_until > new_snapshots.sdts
    and effectivity_2.is_active;

-- Model fact_assortment, from models/marts/fact_assortment.sql.

create or replace table main.fact_assortment as
-- The bridge and the PIT have settled what held at each snapshot, so every join is an equality.
select
    bridge.sdts,
    bridge.hk_store_h,
    bridge.hk_product_h,
    bridge.hk_supplier_h,
    product.category_code,
    price.list_price_minor
from main.assortment_bridge bridge
join main.product_pit pit on pit.hk_product_h = bridge.hk_product_h and pit.sdts = bridge.sdts
join main.product_s product on product.hk_product_h = pit.hk_product_s and product.ldts = pit.ldts_product_s
join main.product_price_s price on price.hk_product_h = pit.hk_product_price_s and price.ldts = pit.ldts_product_price_s;

-- Stage stg_customers, over crm.customers.

-- Stop if the ldts of stg_customers (delivered_at) is NULL in some rows.
select error('the ldts of stg_customers (delivered_at) is NULL in some rows')
from (
    with source_rows as (
        select
            delivered_at as ldts,
            'crm.customers' as rsrc,
            customer_id,
            customer_name,
            city,
            tier,
            delivered_at,
            _file,
            _loaded_at
        from main_crm.customers
    )

    select _file, customer_id, customer_name, city, tier, delivered_at, ldts
    from source_rows
    where ldts is null
) as found
limit 1;

create or replace view main.stg_customers as
with source_rows as (
    select
        delivered_at as ldts,
        'crm.customers' as rsrc,
        customer_id,
        customer_name,
        city,
        tier,
        delivered_at,
        _file,
        _loaded_at
    from main_crm.customers
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([customer_id, customer_name, city], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from source_rows
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as customer_id_upper,
        coalesce('"' || escaped_texts[2] || '"', '^^') as customer_name_in,
        coalesce('"' || escaped_texts[3] || '"', '^^') as city_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(customer_id_upper, '^^')), '00000000000000000000000000000000') as hk_customer_h,
        coalesce(md5(nullif(concat_ws('||', customer_name_in, city_in), '^^||^^')), '00000000000000000000000000000000') as hd_customer_s
    from quoted
)

select
    ldts,
    rsrc,
    customer_id,
    customer_name,
    city,
    tier,
    hk_customer_h,
    hd_customer_s
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as customer_id,
    '(unknown)' as customer_name,
    '(unknown)' as city,
    '(unknown)' as tier,
    '00000000000000000000000000000000' as hk_customer_h,
    '00000000000000000000000000000000' as hd_customer_s

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as customer_id,
    '(error)' as customer_name,
    '(error)' as city,
    '(error)' as tier,
    'ffffffffffffffffffffffffffffffff' as hk_customer_h,
    'ffffffffffffffffffffffffffffffff' as hd_customer_s;

-- Stage stg_contacts, over crm.contacts.

-- Stop if the ldts of stg_contacts (delivered_at) is NULL in some rows.
select error('the ldts of stg_contacts (delivered_at) is NULL in some rows')
from (
    with source_rows as (
        select
            delivered_at as ldts,
            'crm.contacts' as rsrc,
            customer_id,
            channel,
            address,
            delivered_at,
            _file,
            _loaded_at
        from main_crm.contacts
    )

    select _file, customer_id, channel, address, delivered_at, ldts
    from source_rows
    where ldts is null
) as found
limit 1;

create or replace view main.stg_contacts as
with source_rows as (
    select
        delivered_at as ldts,
        'crm.contacts' as rsrc,
        customer_id,
        channel,
        address,
        delivered_at,
        _file,
        _loaded_at
    from main_crm.contacts
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([customer_id, channel, address], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from source_rows
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as customer_id_upper,
        coalesce('"' || escaped_texts[2] || '"', '^^') as channel_in,
        coalesce('"' || escaped_texts[3] || '"', '^^') as address_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(customer_id_upper, '^^')), '00000000000000000000000000000000') as hk_customer_h,
        nullif(concat_ws('||', channel_in, address_in), '^^||^^') as hd_customer_contact_ms_row
    from quoted
),

-- hd_customer_contact_ms covers all rows of a key and load date.
group_1 as (
    select
        hk_customer_h, ldts,
        coalesce(md5(string_agg(hd_customer_contact_ms_row, ',' order by channel, hd_customer_contact_ms_row)), '00000000000000000000000000000000') as hd_customer_contact_ms
    from (select distinct hk_customer_h, ldts, channel, hd_customer_contact_ms_row from hashed) as members
    group by hk_customer_h, ldts
)

select
    hashed.ldts,
    rsrc,
    customer_id,
    channel,
    address,
    hashed.hk_customer_h,
    hd_customer_contact_ms
from hashed
join group_1 on group_1.hk_customer_h = hashed.hk_customer_h and group_1.ldts = hashed.ldts

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as customer_id,
    '(unknown)' as channel,
    '(unknown)' as address,
    '00000000000000000000000000000000' as hk_customer_h,
    '00000000000000000000000000000000' as hd_customer_contact_ms

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as customer_id,
    '(error)' as channel,
    '(error)' as address,
    'ffffffffffffffffffffffffffffffff' as hk_customer_h,
    'ffffffffffffffffffffffffffffffff' as hd_customer_contact_ms;

-- Hub customer_h, from stg_customers, stg_contacts, stg_receipts.

create table if not exists main.customer_h (
    hk_customer_h varchar,
    customer_id varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.customer_h (hk_customer_h, customer_id, ldts, rsrc)
with staged as (
    select distinct
        hk_customer_h,
        customer_id,
        ldts,
        rsrc,
        1 as _dv_source
    from main.stg_customers

    union all

    select distinct
        hk_customer_h,
        customer_id,
        ldts,
        rsrc,
        2 as _dv_source
    from main.stg_contacts

    union all

    select distinct
        hk_customer_h,
        customer_id,
        ldts,
        rsrc,
        3 as _dv_source
    from main.stg_receipts
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_customer_h
            order by ldts, _dv_source, customer_id, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.customer_h as stored
        where stored.hk_customer_h = staged.hk_customer_h
    )
)

select hk_customer_h, customer_id, ldts, rsrc
from unseen
where _dv_rank = 1;

-- Satellite customer_s, from stg_customers.

create table if not exists main.customer_s (
    hk_customer_h varchar,
    hd_customer_s varchar,
    ldts timestamp,
    rsrc varchar,
    customer_name varchar,
    city varchar
);

insert into main.customer_s (hk_customer_h, hd_customer_s, ldts, rsrc, customer_name, city)
with staged as (
    select
        hk_customer_h,
        hd_customer_s,
        ldts,
        rsrc,
        customer_name,
        city
    from main.stg_customers
),

-- The stored versions of the staged keys.
stored as (
    select hk_customer_h, ldts, hd_customer_s
    from main.customer_s as stored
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
        lag(_dv_version) over (partition by hk_customer_h order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_customer_h, ldts, hd_customer_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_customer_h, ldts, hd_customer_s as _dv_version, false as _dv_stored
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
        when _dv_has_rival then error('customer_s has two different versions of a key at one ldts: ' || coalesce(hk_customer_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_customer_h, ldts, hd_customer_s
            order by rsrc, customer_name, city
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_customer_h = staged.hk_customer_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_customer_s
    ) as changed
)

select hk_customer_h, hd_customer_s, ldts, rsrc, customer_name, city
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_customer_h, hd_customer_s, ldts, rsrc, customer_name, city
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_customer_h = staged.hk_customer_h);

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

-- Dimension dim_product, from product_h, product_s.

create or replace view main.dim_product as
with hub as (
    select *
    from main.product_h
    where hk_product_h not in ('00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff')
),

-- When each version of product_s is in force.
sat_1 as (
    select
        hk_product_h,
        ldts,
        product_name,
        category_code,
        coalesce(lead(ldts) over (partition by hk_product_h order by ldts, hd_product_s nulls first), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.product_s
)

select
    hub.hk_product_h,
    hub.sku,
    sat_1.product_name,
    sat_1.category_code
from hub
left join sat_1
    on sat_1.hk_product_h = hub.hk_product_h
    and sat_1._dv_until = timestamp '9999-12-31 00:00:00';

-- Hub receipt_h, from stg_receipts, stg_lines.

create table if not exists main.receipt_h (
    hk_receipt_h varchar,
    receipt_no varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.receipt_h (hk_receipt_h, receipt_no, ldts, rsrc)
with staged as (
    select distinct
        hk_receipt_h,
        receipt_no,
        ldts,
        rsrc,
        1 as _dv_source
    from main.stg_receipts

    union all

    select distinct
        hk_receipt_h,
        receipt_no,
        ldts,
        rsrc,
        2 as _dv_source
    from main.stg_lines
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_receipt_h
            order by ldts, _dv_source, receipt_no, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.receipt_h as stored
        where stored.hk_receipt_h = staged.hk_receipt_h
    )
)

select hk_receipt_h, receipt_no, ldts, rsrc
from unseen
where _dv_rank = 1;

-- Link receipt_line_l, from stg_lines.

create table if not exists main.receipt_line_l (
    hk_receipt_line_l varchar,
    hk_receipt_h varchar,
    hk_product_h varchar,
    line_no integer,
    ldts timestamp,
    rsrc varchar
);

insert into main.receipt_line_l (hk_receipt_line_l, hk_receipt_h, hk_product_h, line_no, ldts, rsrc)
with staged as (
    select
        hk_receipt_line_l,
        hk_receipt_h,
        hk_product_h,
        line_no,
        ldts,
        rsrc
    from main.stg_lines
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_receipt_line_l
    from (select hk_receipt_line_l from staged group by hk_receipt_line_l having count(*) > 1) as seen
    left join main.receipt_line_l as stored on stored.hk_receipt_line_l = seen.hk_receipt_line_l
    where stored.hk_receipt_line_l is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_receipt_line_l
            order by ldts, hk_receipt_h, hk_product_h, line_no, rsrc
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_receipt_line_l = staged.hk_receipt_line_l)
)

select hk_receipt_line_l, hk_receipt_h, hk_product_h, line_no, ldts, rsrc
from unseen
where _dv_rank = 1

union all

select staged.hk_receipt_line_l, staged.hk_receipt_h, staged.hk_product_h, staged.line_no, staged.ldts, staged.rsrc
from staged
left join main.receipt_line_l as stored on stored.hk_receipt_line_l = staged.hk_receipt_line_l
left join repeated on repeated.hk_receipt_line_l = staged.hk_receipt_line_l
where stored.hk_receipt_line_l is null and repeated.hk_receipt_line_l is null;

-- Non-historized link sale_nl, from stg_receipts.

create table if not exists main.sale_nl (
    hk_sale_nl varchar,
    hk_receipt_h varchar,
    hk_store_h varchar,
    hk_customer_h varchar,
    ldts timestamp,
    rsrc varchar,
    sold_at timestamp,
    total_minor bigint
);

insert into main.sale_nl (hk_sale_nl, hk_receipt_h, hk_store_h, hk_customer_h, ldts, rsrc, sold_at, total_minor)
with staged as (
    select
        hk_sale_nl,
        hk_receipt_h,
        hk_store_h,
        hk_customer_h,
        ldts,
        rsrc,
        sold_at,
        total_minor
    from main.stg_receipts
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_sale_nl
    from (select hk_sale_nl from staged group by hk_sale_nl having count(*) > 1) as seen
    left join main.sale_nl as stored on stored.hk_sale_nl = seen.hk_sale_nl
    where stored.hk_sale_nl is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_sale_nl
            order by ldts, hk_receipt_h, hk_store_h, hk_customer_h, rsrc, sold_at, total_minor
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_sale_nl = staged.hk_sale_nl)
)

select hk_sale_nl, hk_receipt_h, hk_store_h, hk_customer_h, ldts, rsrc, sold_at, total_minor
from unseen
where _dv_rank = 1

union all

select staged.hk_sale_nl, staged.hk_receipt_h, staged.hk_store_h, staged.hk_customer_h, staged.ldts, staged.rsrc, staged.sold_at, staged.total_minor
from staged
left join main.sale_nl as stored on stored.hk_sale_nl = staged.hk_sale_nl
left join repeated on repeated.hk_sale_nl = staged.hk_sale_nl
where stored.hk_sale_nl is null and repeated.hk_sale_nl is null;

-- Non-historized satellite receipt_line_ns, from stg_lines.

create table if not exists main.receipt_line_ns (
    hk_receipt_line_l varchar,
    ldts timestamp,
    rsrc varchar,
    quantity integer,
    amount_minor bigint
);

insert into main.receipt_line_ns (hk_receipt_line_l, ldts, rsrc, quantity, amount_minor)
with staged as (
    select
        hk_receipt_line_l,
        ldts,
        rsrc,
        quantity,
        amount_minor
    from main.stg_lines
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_receipt_line_l
    from (select hk_receipt_line_l from staged group by hk_receipt_line_l having count(*) > 1) as seen
    left join main.receipt_line_ns as stored on stored.hk_receipt_line_l = seen.hk_receipt_line_l
    where stored.hk_receipt_line_l is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_receipt_line_l
            order by ldts, rsrc, quantity, amount_minor
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_receipt_line_l = staged.hk_receipt_line_l)
)

select hk_receipt_line_l, ldts, rsrc, quantity, amount_minor
from unseen
where _dv_rank = 1

union all

select staged.hk_receipt_line_l, staged.ldts, staged.rsrc, staged.quantity, staged.amount_minor
from staged
left join main.receipt_line_ns as stored on stored.hk_receipt_line_l = staged.hk_receipt_line_l
left join repeated on repeated.hk_receipt_line_l = staged.hk_receipt_line_l
where stored.hk_receipt_line_l is null and repeated.hk_receipt_line_l is null;

-- Model fact_sales, from models/marts/fact_sales.sql.

create or replace table main.fact_sales as
select
    line.hk_receipt_line_l,
    receipt.receipt_no,
    line.line_no,
    sale.sold_at,
    sale.hk_store_h,
    line.hk_product_h,
    customer.customer_key,
    product.category_code,
    amounts.quantity,
    amounts.amount_minor
from main.sale_nl sale
join main.receipt_h receipt on receipt.hk_receipt_h = sale.hk_receipt_h
join main.receipt_line_l line on line.hk_receipt_h = sale.hk_receipt_h
join main.receipt_line_ns amounts on amounts.hk_receipt_line_l = line.hk_receipt_line_l
join main.dim_product product on product.hk_product_h = line.hk_product_h
-- The customer as known when the sale was delivered. A buyer without a card has none.
left join main.dim_customer customer
    on customer.hk_customer_h = sale.hk_customer_h
    and sale.ldts between customer.valid_from and customer.valid_to
where sale.rsrc not in ('SYSTEM', 'ERROR')  -- the ghost records
;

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

-- Dimension dim_store, from store_h, store_s.

create or replace view main.dim_store as
with hub as (
    select *
    from main.store_h
    where hk_store_h not in ('00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff')
),

-- When each version of store_s is in force.
sat_1 as (
    select
        hk_store_h,
        ldts,
        store_name,
        coalesce(lead(ldts) over (partition by hk_store_h order by ldts, hd_store_s nulls first), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.store_s
)

select
    hub.hk_store_h,
    hub.store_id,
    sat_1.store_name
from hub
left join sat_1
    on sat_1.hk_store_h = hub.hk_store_h
    and sat_1._dv_until = timestamp '9999-12-31 00:00:00';

-- Hub supplier_h, from stg_supplies.

create table if not exists main.supplier_h (
    hk_supplier_h varchar,
    supplier_id varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.supplier_h (hk_supplier_h, supplier_id, ldts, rsrc)
with staged as (
    select distinct
        hk_supplier_h,
        supplier_id,
        ldts,
        rsrc
    from main.stg_supplies
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_supplier_h
            order by ldts, supplier_id, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.supplier_h as stored
        where stored.hk_supplier_h = staged.hk_supplier_h
    )
)

select hk_supplier_h, supplier_id, ldts, rsrc
from unseen
where _dv_rank = 1;

-- Satellite supplier_s, from stg_supplies.

create table if not exists main.supplier_s (
    hk_supplier_h varchar,
    hd_supplier_s varchar,
    ldts timestamp,
    rsrc varchar,
    supplier_name varchar
);

insert into main.supplier_s (hk_supplier_h, hd_supplier_s, ldts, rsrc, supplier_name)
with staged as (
    select
        hk_supplier_h,
        hd_supplier_s,
        ldts,
        rsrc,
        supplier_name
    from main.stg_supplies
),

-- The stored versions of the staged keys.
stored as (
    select hk_supplier_h, ldts, hd_supplier_s
    from main.supplier_s as stored
    where exists (select 1 from staged where staged.hk_supplier_h = stored.hk_supplier_h)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_supplier_h
    from (select hk_supplier_h from staged union all select hk_supplier_h from stored) as all_keys
    group by hk_supplier_h
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_supplier_h,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_supplier_h, ldts) > 1 as _dv_has_rival,
        lag(_dv_version) over (partition by hk_supplier_h order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_supplier_h, ldts, hd_supplier_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_supplier_h, ldts, hd_supplier_s as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_supplier_h = staged.hk_supplier_h)
    ) as versions
    group by hk_supplier_h, ldts, _dv_version
),

new_versions as (
    select hk_supplier_h, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_supplier_h = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('supplier_s has two different versions of a key at one ldts: ' || coalesce(hk_supplier_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_supplier_h, ldts, hd_supplier_s
            order by rsrc, supplier_name
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_supplier_h = staged.hk_supplier_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_supplier_s
    ) as changed
)

select hk_supplier_h, hd_supplier_s, ldts, rsrc, supplier_name
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_supplier_h, hd_supplier_s, ldts, rsrc, supplier_name
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_supplier_h = staged.hk_supplier_h);

-- Dimension dim_supplier, from supplier_h, supplier_s.

create or replace view main.dim_supplier as
with hub as (
    select *
    from main.supplier_h
    where hk_supplier_h not in ('00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff')
),

-- When each version of supplier_s is in force.
sat_1 as (
    select
        hk_supplier_h,
        ldts,
        supplier_name,
        coalesce(lead(ldts) over (partition by hk_supplier_h order by ldts, hd_supplier_s nulls first), timestamp '9999-12-31 00:00:00') as _dv_until
    from main.supplier_s
)

select
    hub.hk_supplier_h,
    hub.supplier_id,
    sat_1.supplier_name
from hub
left join sat_1
    on sat_1.hk_supplier_h = hub.hk_supplier_h
    and sat_1._dv_until = timestamp '9999-12-31 00:00:00';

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

-- Record-tracking satellite customer_rts, from stg_customers, stg_receipts.

create table if not exists main.customer_rts (
    hk_customer_h varchar,
    ldts timestamp,
    rsrc varchar,
    stg varchar
);

insert into main.customer_rts (hk_customer_h, ldts, rsrc, stg)
with staged as (
    select
        hk_customer_h,
        ldts,
        rsrc,
        'STG_CUSTOMERS' as stg,
        1 as _dv_source
    from main.stg_customers
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')

    union all

    select
        hk_customer_h,
        ldts,
        rsrc,
        'STG_RECEIPTS' as stg,
        2 as _dv_source
    from main.stg_receipts
    where ldts not in (timestamp '0001-01-01 00:00:01', timestamp '8888-12-31 23:59:59')
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_customer_h, seen.ldts, seen.rsrc, seen.stg
    from (select hk_customer_h, ldts, rsrc, stg from staged group by hk_customer_h, ldts, rsrc, stg having count(*) > 1) as seen
    left join main.customer_rts as stored on stored.hk_customer_h = seen.hk_customer_h and stored.ldts = seen.ldts and stored.rsrc is not distinct from seen.rsrc and stored.stg = seen.stg
    where stored.hk_customer_h is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_customer_h, ldts, rsrc, stg
            order by ldts, _dv_source, rsrc
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_customer_h = staged.hk_customer_h and repeated.ldts = staged.ldts and repeated.rsrc is not distinct from staged.rsrc and repeated.stg = staged.stg)
)

select hk_customer_h, ldts, rsrc, stg
from unseen
where _dv_rank = 1

union all

select staged.hk_customer_h, staged.ldts, staged.rsrc, staged.stg
from staged
left join main.customer_rts as stored on stored.hk_customer_h = staged.hk_customer_h and stored.ldts = staged.ldts and stored.rsrc is not distinct from staged.rsrc and stored.stg = staged.stg
left join repeated on repeated.hk_customer_h = staged.hk_customer_h and repeated.ldts = staged.ldts and repeated.rsrc is not distinct from staged.rsrc and repeated.stg = staged.stg
where stored.hk_customer_h is null and repeated.hk_customer_h is null;

-- End-dated view customer_s_v1, from customer_s.

create or replace view main.customer_s_v1 as
-- Of several versions at one load date, the greatest is in force.
with versions as (
    select
        *,
        lead(ldts) over (partition by hk_customer_h order by ldts, hd_customer_s nulls first) as _dv_next
    from main.customer_s
)

select
    hk_customer_h,
    hd_customer_s,
    ldts,
    rsrc,
    coalesce(_dv_next - interval '1 microsecond', timestamp '8888-12-31 23:59:59') as ledts,
    _dv_next is null as is_current,
    customer_name,
    city
from versions;

-- End-dated view customer_contact_ms_v1, from customer_contact_ms.

create or replace view main.customer_contact_ms_v1 as
-- Of several versions at one load date, the greatest is in force.
with versions as (
    select
        hk_customer_h, hd_customer_contact_ms, ldts,
        lead(ldts) over (partition by hk_customer_h order by ldts, hd_customer_contact_ms nulls first) as _dv_next
    from (select distinct hk_customer_h, hd_customer_contact_ms, ldts from main.customer_contact_ms) as stored
)

select
    stored.hk_customer_h,
    stored.hd_customer_contact_ms,
    stored.ldts,
    stored.rsrc,
    coalesce(_dv_next - interval '1 microsecond', timestamp '8888-12-31 23:59:59') as ledts,
    stored.channel,
    stored.address
from main.customer_contact_ms as stored
join versions on versions.hk_customer_h = stored.hk_customer_h and versions.hd_customer_contact_ms = stored.hd_customer_contact_ms and versions.ldts = stored.ldts;

commit;
