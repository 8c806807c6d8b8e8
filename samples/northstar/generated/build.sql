-- Written by dvkit generate. Change the project, not this file.
-- Builds everything in order, once the sources are there.

begin;

create schema if not exists main;

-- Model days, from models/marts/days.sql.

create or replace table main.days as
select * from (
  select (cast('2024-01-01' as date) + (generated_number - 1) * interval '1 day') as date_day
  from (select generated_number from generate_series(1, (select cast((cast(cast(cast('2024-07-01' as date) as timestamp) as date) - cast(cast(cast('2024-01-01' as date) as timestamp) as date)) as bigint))) as numbers (generated_number)) as steps
) as spine
where date_day <= cast('2024-07-01' as date);

-- Stage stg_customers, over crm.customers.

-- Stop if the ldts of stg_customers (cast(substr(_file, 16, 10) as timestamp)) is NULL in some rows.
select error('the ldts of stg_customers (cast(substr(_file, 16, 10) as timestamp)) is NULL in some rows')
from (
    with source_rows as (
        select
            cast(substr(_file, 16, 10) as timestamp) as ldts,
            'crm:' || _file as rsrc,
            customer_id,
            signup_date,
            segment,
            region,
            acquisition_channel,
            _file,
            _loaded_at
        from main_crm.customers
    )

    select _file, customer_id, signup_date, segment, region, acquisition_channel, ldts
    from source_rows
    where ldts is null
) as found
limit 1;

create or replace view main.stg_customers as
with source_rows as (
    select
        cast(substr(_file, 16, 10) as timestamp) as ldts,
        'crm:' || _file as rsrc,
        customer_id,
        signup_date,
        segment,
        region,
        acquisition_channel,
        _file,
        _loaded_at
    from main_crm.customers
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([customer_id, segment, region, acquisition_channel], lambda raw_text: case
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
        coalesce('"' || cast(signup_date as varchar) || '"', '^^') as signup_date_in,
        coalesce('"' || escaped_texts[2] || '"', '^^') as segment_in,
        coalesce('"' || escaped_texts[3] || '"', '^^') as region_in,
        coalesce('"' || escaped_texts[4] || '"', '^^') as acquisition_channel_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(customer_id_upper, '^^')), '00000000000000000000000000000000') as hk_customer_h,
        coalesce(md5(nullif(concat_ws('||', signup_date_in, segment_in, region_in, acquisition_channel_in), '^^||^^||^^||^^')), '00000000000000000000000000000000') as hd_customer_s
    from quoted
)

select
    ldts,
    rsrc,
    customer_id,
    signup_date,
    segment,
    region,
    acquisition_channel,
    hk_customer_h,
    hd_customer_s
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as customer_id,
    date '0001-01-01' as signup_date,
    '(unknown)' as segment,
    '(unknown)' as region,
    '(unknown)' as acquisition_channel,
    '00000000000000000000000000000000' as hk_customer_h,
    '00000000000000000000000000000000' as hd_customer_s

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as customer_id,
    date '8888-12-31' as signup_date,
    '(error)' as segment,
    '(error)' as region,
    '(error)' as acquisition_channel,
    'ffffffffffffffffffffffffffffffff' as hk_customer_h,
    'ffffffffffffffffffffffffffffffff' as hd_customer_s;

-- Model phones_compact, from models/staging/phones_compact.sql.

create or replace view main.phones_compact as
-- A stage can read a model. This one spells each number without spaces.
select
    row_no,
    customer_id,
    phone_type,
    replace(phone_number, ' ', '') as phone_number,
    forwards_to,
    exported_at,
    _file as export_file
from main_crm.phones;

-- Stage stg_phones, over phones_compact.

-- Stop if the ldts of stg_phones (exported_at) is NULL in some rows.
select error('the ldts of stg_phones (exported_at) is NULL in some rows')
from (
    with source_rows as (
        select
            exported_at as ldts,
            export_file as rsrc,
            row_no as edwSequence,
            row_no,
            customer_id,
            phone_type,
            phone_number,
            forwards_to,
            exported_at,
            export_file
        from main.phones_compact
    ),

    -- Identical matches count once.
    lookup_1 as (
        select distinct customer_id, exported_at, phone_type, phone_number
        from main.phones_compact
    ),

    prejoined as (
        select
            source_rows.*,
            lookup_1.phone_number as forwarding_number
        from source_rows
        left join lookup_1 on source_rows.customer_id = lookup_1.customer_id and source_rows.exported_at = lookup_1.exported_at and source_rows.forwards_to = lookup_1.phone_type
    )

    select edwSequence, row_no, customer_id, phone_type, phone_number, forwards_to, ldts
    from prejoined
    where ldts is null
) as found
limit 1;

-- Stop if the prejoin of stg_phones to phones_compact matches a row to several different results.
select error('the prejoin of stg_phones to phones_compact matches a row to several different results')
from (
    with source_rows as (
        select
            exported_at as ldts,
            export_file as rsrc,
            row_no as edwSequence,
            row_no,
            customer_id,
            phone_type,
            phone_number,
            forwards_to,
            exported_at,
            export_file
        from main.phones_compact
    ),

    -- Identical matches count once.
    lookup_1 as (
        select distinct customer_id, exported_at, phone_type, phone_number
        from main.phones_compact
    )

    select customer_id, exported_at, forwards_to, count(*) as different_results
    from (
        select distinct source_rows.customer_id, source_rows.exported_at, source_rows.forwards_to, lookup_1.phone_number as _dv_0
        from source_rows
        join lookup_1 on source_rows.customer_id = lookup_1.customer_id and source_rows.exported_at = lookup_1.exported_at and source_rows.forwards_to = lookup_1.phone_type
    ) as matches
    group by customer_id, exported_at, forwards_to
    having count(*) > 1
) as found
limit 1;

create or replace view main.stg_phones as
with source_rows as (
    select
        exported_at as ldts,
        export_file as rsrc,
        row_no as edwSequence,
        row_no,
        customer_id,
        phone_type,
        phone_number,
        forwards_to,
        exported_at,
        export_file
    from main.phones_compact
),

-- Identical matches count once.
lookup_1 as (
    select distinct customer_id, exported_at, phone_type, phone_number
    from main.phones_compact
),

prejoined as (
    select
        source_rows.*,
        lookup_1.phone_number as forwarding_number
    from source_rows
    left join lookup_1 on source_rows.customer_id = lookup_1.customer_id and source_rows.exported_at = lookup_1.exported_at and source_rows.forwards_to = lookup_1.phone_type
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([customer_id, phone_type, phone_number, forwarding_number], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from prejoined
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as customer_id_upper,
        coalesce('"' || escaped_texts[2] || '"', '^^') as phone_type_in,
        coalesce('"' || escaped_texts[3] || '"', '^^') as phone_number_in,
        coalesce('"' || escaped_texts[4] || '"', '^^') as forwarding_number_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(customer_id_upper, '^^')), '00000000000000000000000000000000') as hk_customer_h,
        nullif(concat_ws('||', phone_type_in, phone_number_in, forwarding_number_in), '^^||^^||^^') as hd_customer_phone_ms_row
    from quoted
),

-- hd_customer_phone_ms covers all rows of a key and load date.
group_1 as (
    select
        hk_customer_h, ldts,
        coalesce(md5(string_agg(hd_customer_phone_ms_row, ',' order by phone_type, hd_customer_phone_ms_row)), '00000000000000000000000000000000') as hd_customer_phone_ms
    from (select distinct hk_customer_h, ldts, phone_type, hd_customer_phone_ms_row from hashed) as members
    group by hk_customer_h, ldts
)

select
    hashed.ldts,
    rsrc,
    edwSequence,
    customer_id,
    phone_type,
    phone_number,
    forwards_to,
    forwarding_number,
    hashed.hk_customer_h,
    hd_customer_phone_ms
from hashed
join group_1 on group_1.hk_customer_h = hashed.hk_customer_h and group_1.ldts = hashed.ldts

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    cast(-1 as bigint) as edwSequence,
    '(unknown)' as customer_id,
    '(unknown)' as phone_type,
    '(unknown)' as phone_number,
    '(unknown)' as forwards_to,
    '(unknown)' as forwarding_number,
    '00000000000000000000000000000000' as hk_customer_h,
    '00000000000000000000000000000000' as hd_customer_phone_ms

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    cast(-2 as bigint) as edwSequence,
    '(error)' as customer_id,
    '(error)' as phone_type,
    '(error)' as phone_number,
    '(error)' as forwards_to,
    '(error)' as forwarding_number,
    'ffffffffffffffffffffffffffffffff' as hk_customer_h,
    'ffffffffffffffffffffffffffffffff' as hd_customer_phone_ms;

-- Stage stg_orders, over shop.orders.

-- Stop if the ldts of stg_orders (_loaded_at) is NULL in some rows.
select error('the ldts of stg_orders (_loaded_at) is NULL in some rows')
from (
    with source_rows as (
        select
            _loaded_at as ldts,
            'shop.orders' as rsrc,
            order_id,
            customer_id,
            order_ts,
            promised_days,
            distance_km,
            priority_flag,
            basket_minor,
            shipping_fee_minor,
            quantity_sum,
            item_rows,
            target_late,
            label_available_at,
            _file,
            _loaded_at,
            cast(null as varchar) as coupon_code
        from main_shop.orders
    ),

    derived as (
        select
            ldts,
            rsrc,
            order_id,
            customer_id,
            order_ts,
            promised_days,
            distance_km,
            basket_minor,
            shipping_fee_minor,
            quantity_sum,
            item_rows,
            target_late,
            label_available_at,
            _file,
            _loaded_at,
            coupon_code,
            'GBP' as currency,
            priority_flag = 1 as priority_flag
        from source_rows
    )

    select _file, order_id, customer_id, order_ts, promised_days, distance_km, ldts
    from derived
    where ldts is null
) as found
limit 1;

create or replace view main.stg_orders as
with source_rows as (
    select
        _loaded_at as ldts,
        'shop.orders' as rsrc,
        order_id,
        customer_id,
        order_ts,
        promised_days,
        distance_km,
        priority_flag,
        basket_minor,
        shipping_fee_minor,
        quantity_sum,
        item_rows,
        target_late,
        label_available_at,
        _file,
        _loaded_at,
        cast(null as varchar) as coupon_code
    from main_shop.orders
),

derived as (
    select
        ldts,
        rsrc,
        order_id,
        customer_id,
        order_ts,
        promised_days,
        distance_km,
        basket_minor,
        shipping_fee_minor,
        quantity_sum,
        item_rows,
        target_late,
        label_available_at,
        _file,
        _loaded_at,
        coupon_code,
        'GBP' as currency,
        priority_flag = 1 as priority_flag
    from source_rows
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([order_id, customer_id, currency, coupon_code], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from derived
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as order_id_upper,
        coalesce('"' || replace(upper(replace(escaped_texts[2], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as customer_id_upper,
        coalesce('"' || cast(order_ts as varchar) || '"', '^^') as order_ts_in,
        coalesce('"' || cast(promised_days as varchar) || '"', '^^') as promised_days_in,
        coalesce('"' || cast(distance_km as varchar) || '"', '^^') as distance_km_in,
        coalesce('"' || cast(priority_flag as varchar) || '"', '^^') as priority_flag_in,
        coalesce('"' || escaped_texts[3] || '"', '^^') as currency_in,
        coalesce('"' || cast(basket_minor as varchar) || '"', '^^') as basket_minor_in,
        coalesce('"' || cast(shipping_fee_minor as varchar) || '"', '^^') as shipping_fee_minor_in,
        coalesce('"' || cast(quantity_sum as varchar) || '"', '^^') as quantity_sum_in,
        coalesce('"' || cast(item_rows as varchar) || '"', '^^') as item_rows_in,
        coalesce('"' || escaped_texts[4] || '"', '^^') as coupon_code_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(order_id_upper, '^^')), '00000000000000000000000000000000') as hk_order_h,
        coalesce(md5(nullif(customer_id_upper, '^^')), '00000000000000000000000000000000') as hk_customer_h,
        coalesce(md5(nullif(concat_ws('||', order_id_upper, customer_id_upper), '^^||^^')), '00000000000000000000000000000000') as hk_order_customer_l,
        coalesce(md5(rtrim(nullif(concat_ws('||', order_ts_in, promised_days_in, distance_km_in, priority_flag_in, currency_in, basket_minor_in, shipping_fee_minor_in, quantity_sum_in, item_rows_in, coupon_code_in), '^^||^^||^^||^^||^^||^^||^^||^^||^^||^^'), '^|')), '00000000000000000000000000000000') as hd_order_s
    from quoted
)

select
    ldts,
    rsrc,
    order_id,
    customer_id,
    order_ts,
    promised_days,
    distance_km,
    basket_minor,
    shipping_fee_minor,
    quantity_sum,
    item_rows,
    target_late,
    label_available_at,
    coupon_code,
    currency,
    priority_flag,
    hk_order_h,
    hk_customer_h,
    hk_order_customer_l,
    hd_order_s
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as order_id,
    '(unknown)' as customer_id,
    timestamp '0001-01-01 00:00:01' as order_ts,
    -1 as promised_days,
    cast(-1 as decimal(6,1)) as distance_km,
    cast(-1 as bigint) as basket_minor,
    cast(-1 as bigint) as shipping_fee_minor,
    -1 as quantity_sum,
    -1 as item_rows,
    -1 as target_late,
    timestamp '0001-01-01 00:00:01' as label_available_at,
    '(unknown)' as coupon_code,
    '(unknown)' as currency,
    false as priority_flag,
    '00000000000000000000000000000000' as hk_order_h,
    '00000000000000000000000000000000' as hk_customer_h,
    '00000000000000000000000000000000' as hk_order_customer_l,
    '00000000000000000000000000000000' as hd_order_s

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as order_id,
    '(error)' as customer_id,
    timestamp '8888-12-31 23:59:59' as order_ts,
    -2 as promised_days,
    cast(-2 as decimal(6,1)) as distance_km,
    cast(-2 as bigint) as basket_minor,
    cast(-2 as bigint) as shipping_fee_minor,
    -2 as quantity_sum,
    -2 as item_rows,
    -2 as target_late,
    timestamp '8888-12-31 23:59:59' as label_available_at,
    '(error)' as coupon_code,
    '(error)' as currency,
    false as priority_flag,
    'ffffffffffffffffffffffffffffffff' as hk_order_h,
    'ffffffffffffffffffffffffffffffff' as hk_customer_h,
    'ffffffffffffffffffffffffffffffff' as hk_order_customer_l,
    'ffffffffffffffffffffffffffffffff' as hd_order_s;

-- Stage stg_order_items, over shop.order_items.

-- Stop if the ldts of stg_order_items (_loaded_at) is NULL in some rows.
select error('the ldts of stg_order_items (_loaded_at) is NULL in some rows')
from (
    with source_rows as (
        select
            _loaded_at as ldts,
            'shop.order_items' as rsrc,
            order_id,
            line_id,
            product_id,
            quantity,
            unit_price_minor,
            discount_minor,
            _file,
            _loaded_at
        from main_shop.order_items
    ),

    -- Identical matches count once.
    lookup_1 as (
        select distinct order_id, customer_id, order_ts
        from main_shop.orders
    ),

    prejoined as (
        select
            source_rows.*,
            lookup_1.customer_id as customer_id,
            lookup_1.order_ts as sold_at
        from source_rows
        left join lookup_1 on source_rows.order_id = lookup_1.order_id
    )

    select _file, order_id, line_id, product_id, quantity, unit_price_minor, ldts
    from prejoined
    where ldts is null
) as found
limit 1;

-- Stop if the prejoin of stg_order_items to shop.orders matches a row to several different results.
select error('the prejoin of stg_order_items to shop.orders matches a row to several different results')
from (
    with source_rows as (
        select
            _loaded_at as ldts,
            'shop.order_items' as rsrc,
            order_id,
            line_id,
            product_id,
            quantity,
            unit_price_minor,
            discount_minor,
            _file,
            _loaded_at
        from main_shop.order_items
    ),

    -- Identical matches count once.
    lookup_1 as (
        select distinct order_id, customer_id, order_ts
        from main_shop.orders
    )

    select order_id, count(*) as different_results
    from (
        select distinct source_rows.order_id, lookup_1.customer_id as _dv_0, lookup_1.order_ts as _dv_1
        from source_rows
        join lookup_1 on source_rows.order_id = lookup_1.order_id
    ) as matches
    group by order_id
    having count(*) > 1
) as found
limit 1;

create or replace view main.stg_order_items as
with source_rows as (
    select
        _loaded_at as ldts,
        'shop.order_items' as rsrc,
        order_id,
        line_id,
        product_id,
        quantity,
        unit_price_minor,
        discount_minor,
        _file,
        _loaded_at
    from main_shop.order_items
),

-- Identical matches count once.
lookup_1 as (
    select distinct order_id, customer_id, order_ts
    from main_shop.orders
),

prejoined as (
    select
        source_rows.*,
        lookup_1.customer_id as customer_id,
        lookup_1.order_ts as sold_at
    from source_rows
    left join lookup_1 on source_rows.order_id = lookup_1.order_id
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        list_transform([order_id, product_id, customer_id], lambda raw_text: case
            when regexp_matches(raw_text, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(raw_text, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else raw_text
        end) as escaped_texts
    from prejoined
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(escaped_texts[1], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as order_id_upper,
        coalesce('"' || replace(upper(replace(escaped_texts[2], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as product_id_upper,
        coalesce('"' || replace(upper(replace(escaped_texts[3], 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as customer_id_upper,
        coalesce('"' || cast(line_id as varchar) || '"', '^^') as line_id_in,
        coalesce('"' || cast(quantity as varchar) || '"', '^^') as quantity_in,
        coalesce('"' || cast(unit_price_minor as varchar) || '"', '^^') as unit_price_minor_in,
        coalesce('"' || cast(discount_minor as varchar) || '"', '^^') as discount_minor_in,
        coalesce('"' || cast(sold_at as varchar) || '"', '^^') as sold_at_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(order_id_upper, '^^')), '00000000000000000000000000000000') as hk_order_h,
        coalesce(md5(nullif(product_id_upper, '^^')), '00000000000000000000000000000000') as hk_product_h,
        coalesce(md5(nullif(customer_id_upper, '^^')), '00000000000000000000000000000000') as hk_customer_h,
        coalesce(md5(nullif(concat_ws('||', order_id_upper, product_id_upper, line_id_in), '^^||^^||^^')), '00000000000000000000000000000000') as hk_order_item_l,
        coalesce(md5(nullif(concat_ws('||', customer_id_upper, product_id_upper), '^^||^^')), '00000000000000000000000000000000') as hk_customer_product_l,
        coalesce(md5(nullif(concat_ws('||', quantity_in, unit_price_minor_in, discount_minor_in, sold_at_in), '^^||^^||^^||^^')), '00000000000000000000000000000000') as hd_order_item_s
    from quoted
)

select
    ldts,
    rsrc,
    order_id,
    line_id,
    product_id,
    quantity,
    unit_price_minor,
    discount_minor,
    customer_id,
    sold_at,
    hk_order_h,
    hk_product_h,
    hk_customer_h,
    hk_order_item_l,
    hk_customer_product_l,
    hd_order_item_s
from hashed

union all

-- The unknown ghost record.
select
    timestamp '0001-01-01 00:00:01' as ldts,
    'SYSTEM' as rsrc,
    '(unknown)' as order_id,
    -1 as line_id,
    '(unknown)' as product_id,
    -1 as quantity,
    cast(-1 as bigint) as unit_price_minor,
    cast(-1 as bigint) as discount_minor,
    '(unknown)' as customer_id,
    timestamp '0001-01-01 00:00:01' as sold_at,
    '00000000000000000000000000000000' as hk_order_h,
    '00000000000000000000000000000000' as hk_product_h,
    '00000000000000000000000000000000' as hk_customer_h,
    '00000000000000000000000000000000' as hk_order_item_l,
    '00000000000000000000000000000000' as hk_customer_product_l,
    '00000000000000000000000000000000' as hd_order_item_s

union all

-- The error ghost record.
select
    timestamp '8888-12-31 23:59:59' as ldts,
    'ERROR' as rsrc,
    '(error)' as order_id,
    -2 as line_id,
    '(error)' as product_id,
    -2 as quantity,
    cast(-2 as bigint) as unit_price_minor,
    cast(-2 as bigint) as discount_minor,
    '(error)' as customer_id,
    timestamp '8888-12-31 23:59:59' as sold_at,
    'ffffffffffffffffffffffffffffffff' as hk_order_h,
    'ffffffffffffffffffffffffffffffff' as hk_product_h,
    'ffffffffffffffffffffffffffffffff' as hk_customer_h,
    'ffffffffffffffffffffffffffffffff' as hk_order_item_l,
    'ffffffffffffffffffffffffffffffff' as hk_customer_product_l,
    'ffffffffffffffffffffffffffffffff' as hd_order_item_s;

-- Hub customer_h, from stg_customers, stg_phones, stg_orders, stg_order_items.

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
    from main.stg_phones

    union all

    select distinct
        hk_customer_h,
        customer_id,
        ldts,
        rsrc,
        3 as _dv_source
    from main.stg_orders

    union all

    select distinct
        hk_customer_h,
        customer_id,
        ldts,
        rsrc,
        4 as _dv_source
    from main.stg_order_items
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

-- Hub order_h, from stg_orders, stg_order_items.

create table if not exists main.order_h (
    hk_order_h varchar,
    order_id varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.order_h (hk_order_h, order_id, ldts, rsrc)
with staged as (
    select distinct
        hk_order_h,
        order_id,
        ldts,
        rsrc,
        1 as _dv_source
    from main.stg_orders

    union all

    select distinct
        hk_order_h,
        order_id,
        ldts,
        rsrc,
        2 as _dv_source
    from main.stg_order_items
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_order_h
            order by ldts, _dv_source, order_id, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.order_h as stored
        where stored.hk_order_h = staged.hk_order_h
    )
)

select hk_order_h, order_id, ldts, rsrc
from unseen
where _dv_rank = 1;

-- Link order_customer_l, from stg_orders.

create table if not exists main.order_customer_l (
    hk_order_customer_l varchar,
    hk_order_h varchar,
    hk_customer_h varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.order_customer_l (hk_order_customer_l, hk_order_h, hk_customer_h, ldts, rsrc)
with staged as (
    select
        hk_order_customer_l,
        hk_order_h,
        hk_customer_h,
        ldts,
        rsrc
    from main.stg_orders
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_order_customer_l
    from (select hk_order_customer_l from staged group by hk_order_customer_l having count(*) > 1) as seen
    left join main.order_customer_l as stored on stored.hk_order_customer_l = seen.hk_order_customer_l
    where stored.hk_order_customer_l is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_order_customer_l
            order by ldts, hk_order_h, hk_customer_h, rsrc
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_order_customer_l = staged.hk_order_customer_l)
)

select hk_order_customer_l, hk_order_h, hk_customer_h, ldts, rsrc
from unseen
where _dv_rank = 1

union all

select staged.hk_order_customer_l, staged.hk_order_h, staged.hk_customer_h, staged.ldts, staged.rsrc
from staged
left join main.order_customer_l as stored on stored.hk_order_customer_l = staged.hk_order_customer_l
left join repeated on repeated.hk_order_customer_l = staged.hk_order_customer_l
where stored.hk_order_customer_l is null and repeated.hk_order_customer_l is null;

-- Link order_item_l, from stg_order_items.

create table if not exists main.order_item_l (
    hk_order_item_l varchar,
    hk_order_h varchar,
    hk_product_h varchar,
    line_id integer,
    ldts timestamp,
    rsrc varchar
);

insert into main.order_item_l (hk_order_item_l, hk_order_h, hk_product_h, line_id, ldts, rsrc)
with staged as (
    select
        hk_order_item_l,
        hk_order_h,
        hk_product_h,
        line_id,
        ldts,
        rsrc
    from main.stg_order_items
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_order_item_l
    from (select hk_order_item_l from staged group by hk_order_item_l having count(*) > 1) as seen
    left join main.order_item_l as stored on stored.hk_order_item_l = seen.hk_order_item_l
    where stored.hk_order_item_l is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_order_item_l
            order by ldts, hk_order_h, hk_product_h, line_id, rsrc
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_order_item_l = staged.hk_order_item_l)
)

select hk_order_item_l, hk_order_h, hk_product_h, line_id, ldts, rsrc
from unseen
where _dv_rank = 1

union all

select staged.hk_order_item_l, staged.hk_order_h, staged.hk_product_h, staged.line_id, staged.ldts, staged.rsrc
from staged
left join main.order_item_l as stored on stored.hk_order_item_l = staged.hk_order_item_l
left join repeated on repeated.hk_order_item_l = staged.hk_order_item_l
where stored.hk_order_item_l is null and repeated.hk_order_item_l is null;

-- Satellite customer_s, from stg_customers.

create table if not exists main.customer_s (
    hk_customer_h varchar,
    hd_customer_s varchar,
    ldts timestamp,
    rsrc varchar,
    signup_date date,
    segment varchar,
    region varchar,
    acquisition_channel varchar
);

insert into main.customer_s (hk_customer_h, hd_customer_s, ldts, rsrc, signup_date, segment, region, acquisition_channel)
with staged as (
    select
        hk_customer_h,
        hd_customer_s,
        ldts,
        rsrc,
        signup_date,
        segment,
        region,
        acquisition_channel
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
            order by rsrc, signup_date, segment, region, acquisition_channel
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_customer_h = staged.hk_customer_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_customer_s
    ) as changed
)

select hk_customer_h, hd_customer_s, ldts, rsrc, signup_date, segment, region, acquisition_channel
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_customer_h, hd_customer_s, ldts, rsrc, signup_date, segment, region, acquisition_channel
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_customer_h = staged.hk_customer_h);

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
    signup_date,
    segment,
    region,
    acquisition_channel
from versions;

-- Satellite order_s, from stg_orders.

create table if not exists main.order_s (
    hk_order_h varchar,
    hd_order_s varchar,
    ldts timestamp,
    rsrc varchar,
    order_ts timestamp,
    promised_days integer,
    distance_km decimal(6,1),
    priority_flag boolean,
    currency varchar,
    basket_minor bigint,
    shipping_fee_minor bigint,
    quantity_sum integer,
    item_rows integer,
    coupon_code varchar
);

insert into main.order_s (hk_order_h, hd_order_s, ldts, rsrc, order_ts, promised_days, distance_km, priority_flag, currency, basket_minor, shipping_fee_minor, quantity_sum, item_rows, coupon_code)
with staged as (
    select
        hk_order_h,
        hd_order_s,
        ldts,
        rsrc,
        order_ts,
        promised_days,
        distance_km,
        priority_flag,
        currency,
        basket_minor,
        shipping_fee_minor,
        quantity_sum,
        item_rows,
        coupon_code
    from main.stg_orders
),

-- The stored versions of the staged keys.
stored as (
    select hk_order_h, ldts, hd_order_s
    from main.order_s as stored
    where exists (select 1 from staged where staged.hk_order_h = stored.hk_order_h)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_order_h
    from (select hk_order_h from staged union all select hk_order_h from stored) as all_keys
    group by hk_order_h
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_order_h,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_order_h, ldts) > 1 as _dv_has_rival,
        lag(_dv_version) over (partition by hk_order_h order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_order_h, ldts, hd_order_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_order_h, ldts, hd_order_s as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_order_h = staged.hk_order_h)
    ) as versions
    group by hk_order_h, ldts, _dv_version
),

new_versions as (
    select hk_order_h, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_order_h = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('order_s has two different versions of a key at one ldts: ' || coalesce(hk_order_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_order_h, ldts, hd_order_s
            order by rsrc, order_ts, promised_days, distance_km, priority_flag, currency, basket_minor, shipping_fee_minor, quantity_sum, item_rows, coupon_code
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_order_h = staged.hk_order_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_order_s
    ) as changed
)

select hk_order_h, hd_order_s, ldts, rsrc, order_ts, promised_days, distance_km, priority_flag, currency, basket_minor, shipping_fee_minor, quantity_sum, item_rows, coupon_code
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_order_h, hd_order_s, ldts, rsrc, order_ts, promised_days, distance_km, priority_flag, currency, basket_minor, shipping_fee_minor, quantity_sum, item_rows, coupon_code
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_order_h = staged.hk_order_h);

-- End-dated view order_s_v1, from order_s.

create or replace view main.order_s_v1 as
-- Of several versions at one load date, the greatest is in force.
with versions as (
    select
        *,
        lead(ldts) over (partition by hk_order_h order by ldts, hd_order_s nulls first) as _dv_next
    from main.order_s
)

select
    hk_order_h,
    hd_order_s,
    ldts,
    rsrc,
    coalesce(_dv_next - interval '1 microsecond', timestamp '8888-12-31 23:59:59') as ledts,
    _dv_next is null as is_current,
    order_ts,
    promised_days,
    distance_km,
    priority_flag,
    currency,
    basket_minor,
    shipping_fee_minor,
    quantity_sum,
    item_rows,
    coupon_code
from versions;

-- Stage stg_order_labels, over shop.orders.

-- Stop if the ldts of stg_order_labels (_loaded_at) is NULL in some rows.
select error('the ldts of stg_order_labels (_loaded_at) is NULL in some rows')
from (
    with source_rows as (
        select
            _loaded_at as ldts,
            'shop.orders' as rsrc,
            order_id,
            customer_id,
            order_ts,
            promised_days,
            distance_km,
            priority_flag,
            basket_minor,
            shipping_fee_minor,
            quantity_sum,
            item_rows,
            target_late,
            label_available_at,
            _file,
            _loaded_at
        from main_shop.orders
    ),

    derived as (
        select
            ldts,
            rsrc,
            order_id,
            customer_id,
            order_ts,
            promised_days,
            distance_km,
            priority_flag,
            basket_minor,
            shipping_fee_minor,
            quantity_sum,
            item_rows,
            target_late,
            label_available_at,
            _file,
            _loaded_at,
            target_late = 1 as is_late,
            label_available_at as known_at
        from source_rows
    )

    select _file, order_id, customer_id, order_ts, promised_days, distance_km, ldts
    from derived
    where ldts is null
) as found
limit 1;

create or replace view main.stg_order_labels as
with source_rows as (
    select
        _loaded_at as ldts,
        'shop.orders' as rsrc,
        order_id,
        customer_id,
        order_ts,
        promised_days,
        distance_km,
        priority_flag,
        basket_minor,
        shipping_fee_minor,
        quantity_sum,
        item_rows,
        target_late,
        label_available_at,
        _file,
        _loaded_at
    from main_shop.orders
),

derived as (
    select
        ldts,
        rsrc,
        order_id,
        customer_id,
        order_ts,
        promised_days,
        distance_km,
        priority_flag,
        basket_minor,
        shipping_fee_minor,
        quantity_sum,
        item_rows,
        target_late,
        label_available_at,
        _file,
        _loaded_at,
        target_late = 1 as is_late,
        label_available_at as known_at
    from source_rows
),

-- Text is escaped, so that no value can pass for a separator or for NULL.
escaped as (
    select
        *,
        case
            when regexp_matches(order_id, '^ | $|[\\"^|\t\n\v\r]')
            then regexp_replace(replace(replace(replace(replace(trim(order_id, ' '),
                '\', '\\'),
                '"', 'dv4dbt-quote-replacement'),
                '^^', 'dv4dbt-null-replacement'),
                '||', 'dv4dbt-concat-replacement'), '[\t\n\v\r]', '', 'g')
            else order_id
        end as order_id_text
    from derived
),

-- Each hash input is put in quotes, and NULL is ^^.
quoted as (
    select
        *,
        coalesce('"' || replace(upper(replace(order_id_text, 'ß', chr(10))), chr(10), 'ß') || '"', '^^') as order_id_upper,
        coalesce('"' || cast(is_late as varchar) || '"', '^^') as is_late_in,
        coalesce('"' || cast(known_at as varchar) || '"', '^^') as known_at_in
    from escaped
),

-- Inputs that are all NULL give the unknown key.
hashed as (
    select
        *,
        coalesce(md5(nullif(order_id_upper, '^^')), '00000000000000000000000000000000') as hk_order_h,
        coalesce(md5(nullif(concat_ws('||', is_late_in, known_at_in), '^^||^^')), '00000000000000000000000000000000') as hd_order_label_s
    from quoted
)

select
    ldts,
    rsrc,
    is_late,
    known_at,
    hk_order_h,
    hd_order_label_s
from hashed;

-- Satellite order_label_s, from stg_order_labels.

create table if not exists main.order_label_s (
    hk_order_h varchar,
    hd_order_label_s varchar,
    ldts timestamp,
    rsrc varchar,
    is_late boolean,
    known_at timestamp
);

insert into main.order_label_s (hk_order_h, hd_order_label_s, ldts, rsrc, is_late, known_at)
with staged as (
    select
        hk_order_h,
        hd_order_label_s,
        ldts,
        rsrc,
        is_late,
        known_at
    from main.stg_order_labels
),

-- The stored versions of the staged keys.
stored as (
    select hk_order_h, ldts, hd_order_label_s
    from main.order_label_s as stored
    where exists (select 1 from staged where staged.hk_order_h = stored.hk_order_h)
),

-- Only the keys with more than one row have versions to compare.
repeated_keys as (
    select hk_order_h
    from (select hk_order_h from staged union all select hk_order_h from stored) as all_keys
    group by hk_order_h
    having count(*) > 1
),

-- Stored and staged versions in order of load date, so that a late row finds its place.
timeline as (
    select
        hk_order_h,
        ldts,
        _dv_version,
        bool_or(_dv_stored) as _dv_stored,
        count(*) over (partition by hk_order_h, ldts) > 1 as _dv_has_rival,
        lag(_dv_version) over (partition by hk_order_h order by ldts, _dv_version nulls first) as _dv_previous
    from (
        select hk_order_h, ldts, hd_order_label_s as _dv_version, true as _dv_stored
        from stored
        union all
        select hk_order_h, ldts, hd_order_label_s as _dv_version, false as _dv_stored
        from staged
        where exists (select 1 from repeated_keys where repeated_keys.hk_order_h = staged.hk_order_h)
    ) as versions
    group by hk_order_h, ldts, _dv_version
),

new_versions as (
    select hk_order_h, ldts, _dv_version
    from timeline
    where case
        when _dv_stored then false
        -- Rows without a business key are not versions of one thing.
        when hk_order_h = '00000000000000000000000000000000' then true
        when _dv_has_rival then error('order_label_s has two different versions of a key at one ldts: ' || coalesce(hk_order_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_order_h, ldts, hd_order_label_s
            order by rsrc, is_late, known_at
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_order_h = staged.hk_order_h
            and new_versions.ldts = staged.ldts
            and new_versions._dv_version = staged.hd_order_label_s
    ) as changed
)

select hk_order_h, hd_order_label_s, ldts, rsrc, is_late, known_at
from new_rows
where _dv_rank = 1

union all

-- A key's only row is always new.
select hk_order_h, hd_order_label_s, ldts, rsrc, is_late, known_at
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_order_h = staged.hk_order_h);

-- End-dated view order_label_s_v1, from order_label_s.

create or replace view main.order_label_s_v1 as
-- Of several versions at one load date, the greatest is in force.
with versions as (
    select
        *,
        lead(ldts) over (partition by hk_order_h order by ldts, hd_order_label_s nulls first) as _dv_next
    from main.order_label_s
)

select
    hk_order_h,
    hd_order_label_s,
    ldts,
    rsrc,
    coalesce(_dv_next - interval '1 microsecond', timestamp '8888-12-31 23:59:59') as ledts,
    _dv_next is null as is_current,
    is_late,
    known_at
from versions;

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

-- End-dated view order_item_s_v1, from order_item_s.

create or replace view main.order_item_s_v1 as
-- Of several versions at one load date, the greatest is in force.
with versions as (
    select
        *,
        lead(ldts) over (partition by hk_order_item_l order by ldts, hd_order_item_s nulls first) as _dv_next
    from main.order_item_s
)

select
    hk_order_item_l,
    hd_order_item_s,
    ldts,
    rsrc,
    coalesce(_dv_next - interval '1 microsecond', timestamp '8888-12-31 23:59:59') as ledts,
    _dv_next is null as is_current,
    quantity,
    unit_price_minor,
    discount_minor,
    sold_at
from versions;

-- Model mart_order_features, from models/marts/mart_order_features.sql.

create or replace table main.mart_order_features as
with orders as (
    select
        h.hk_order_h, h.order_id, l.hk_customer_h,
        s.order_ts, s.promised_days, s.distance_km, s.priority_flag, s.shipping_fee_minor,
        outcome.is_late, outcome.known_at
    from main.order_h h
    join main.order_s_v1 s on s.hk_order_h = h.hk_order_h and s.is_current
    join main.order_customer_l l on l.hk_order_h = h.hk_order_h
    left join main.order_label_s_v1 outcome on outcome.hk_order_h = h.hk_order_h and outcome.is_current
    where h.rsrc not in ('SYSTEM', 'ERROR')  -- the ghost records
),

-- Summed before the join, which would otherwise repeat an order for each of its items.
items as (
    select
        l.hk_order_h,
        count(*) as item_count,
        cast(sum(s.quantity) as bigint) as item_quantity,
        cast(sum(s.quantity * s.unit_price_minor - s.discount_minor) as bigint) as item_total_minor
    from main.order_item_l l
    join main.order_item_s_v1 s on s.hk_order_item_l = l.hk_order_item_l and s.is_current
    group by l.hk_order_h
),

-- An earlier order counts only once its label was known: a feature must not see the future.
history as (
    select o.hk_order_h, count(earlier.hk_order_h) as prior_labelled_orders
    from orders o
    left join orders earlier
        on earlier.hk_customer_h = o.hk_customer_h
        and earlier.order_ts < o.order_ts
        and earlier.known_at <= o.order_ts
    group by o.hk_order_h
)

select
    o.order_id,
    ch.customer_id,
    o.order_ts,
    o.promised_days,
    o.distance_km,
    o.priority_flag,
    o.shipping_fee_minor,
    i.item_count,
    i.item_quantity,
    i.item_total_minor,
    c.segment,
    c.region,
    c.acquisition_channel,
    cast(extract(day from o.order_ts - cast(c.signup_date as timestamp)) as integer) as account_age_days,
    p.prior_labelled_orders,
    o.is_late,
    o.known_at as label_available_at
from orders o
join history p on p.hk_order_h = o.hk_order_h
join main.customer_h ch on ch.hk_customer_h = o.hk_customer_h
left join items i on i.hk_order_h = o.hk_order_h
-- The customer as known when the order was placed.
left join main.customer_s_v1 c
    on c.hk_customer_h = o.hk_customer_h and o.order_ts between c.ldts and c.ledts;

-- Hub product_h, from stg_order_items.

create table if not exists main.product_h (
    hk_product_h varchar,
    product_id varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.product_h (hk_product_h, product_id, ldts, rsrc)
with staged as (
    select distinct
        hk_product_h,
        product_id,
        ldts,
        rsrc
    from main.stg_order_items
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_product_h
            order by ldts, product_id, rsrc
        ) as _dv_rank
    from staged
    where not exists (
        select 1
        from main.product_h as stored
        where stored.hk_product_h = staged.hk_product_h
    )
)

select hk_product_h, product_id, ldts, rsrc
from unseen
where _dv_rank = 1;

-- Link customer_product_l, from stg_order_items.

create table if not exists main.customer_product_l (
    hk_customer_product_l varchar,
    hk_customer_h varchar,
    hk_product_h varchar,
    ldts timestamp,
    rsrc varchar
);

insert into main.customer_product_l (hk_customer_product_l, hk_customer_h, hk_product_h, ldts, rsrc)
with staged as (
    select
        hk_customer_product_l,
        hk_customer_h,
        hk_product_h,
        ldts,
        rsrc
    from main.stg_order_items
),

-- Only new keys that are seen more than once need their rows sorted.
repeated as (
    select seen.hk_customer_product_l
    from (select hk_customer_product_l from staged group by hk_customer_product_l having count(*) > 1) as seen
    left join main.customer_product_l as stored on stored.hk_customer_product_l = seen.hk_customer_product_l
    where stored.hk_customer_product_l is null
),

-- The rows of each key that is not stored yet, the earliest first.
unseen as (
    select
        *,
        row_number() over (
            partition by hk_customer_product_l
            order by ldts, hk_customer_h, hk_product_h, rsrc
        ) as _dv_rank
    from staged
    where exists (select 1 from repeated where repeated.hk_customer_product_l = staged.hk_customer_product_l)
)

select hk_customer_product_l, hk_customer_h, hk_product_h, ldts, rsrc
from unseen
where _dv_rank = 1

union all

select staged.hk_customer_product_l, staged.hk_customer_h, staged.hk_product_h, staged.ldts, staged.rsrc
from staged
left join main.customer_product_l as stored on stored.hk_customer_product_l = staged.hk_customer_product_l
left join repeated on repeated.hk_customer_product_l = staged.hk_customer_product_l
where stored.hk_customer_product_l is null and repeated.hk_customer_product_l is null;

-- Multi-active satellite customer_phone_ms, from stg_phones.

create table if not exists main.customer_phone_ms (
    hk_customer_h varchar,
    hd_customer_phone_ms varchar,
    ldts timestamp,
    rsrc varchar,
    phone_type varchar,
    phone_number varchar,
    forwarding_number varchar
);

insert into main.customer_phone_ms (hk_customer_h, hd_customer_phone_ms, ldts, rsrc, phone_type, phone_number, forwarding_number)
with staged as (
    select
        hk_customer_h,
        hd_customer_phone_ms,
        ldts,
        rsrc,
        phone_type,
        phone_number,
        forwarding_number
    from main.stg_phones
),

-- The stored versions of the staged keys.
stored as (
    select hk_customer_h, ldts, hd_customer_phone_ms, phone_type
    from main.customer_phone_ms as stored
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
        select distinct hk_customer_h, ldts, hd_customer_phone_ms as _dv_hashdiff, coalesce('"' || replace(phone_type, '"', '""') || '"', '^^') as _dv_member, true as _dv_stored
        from stored
        union all
        select distinct hk_customer_h, ldts, hd_customer_phone_ms as _dv_hashdiff, coalesce('"' || replace(phone_type, '"', '""') || '"', '^^') as _dv_member, false as _dv_stored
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
        when _dv_has_rival then error('customer_phone_ms has two different versions of a key at one ldts: ' || coalesce(hk_customer_h, ''))
        else _dv_version is distinct from _dv_previous
    end
),

-- The rows of the new versions, numbered so that duplicates count once.
new_rows as (
    select
        *,
        row_number() over (
            partition by hk_customer_h, ldts, phone_type, phone_number, forwarding_number
            order by rsrc
        ) as _dv_rank
    from (
        select staged.*
        from staged
        join new_versions on new_versions.hk_customer_h = staged.hk_customer_h
            and new_versions.ldts = staged.ldts
    ) as changed
)

select hk_customer_h, hd_customer_phone_ms, ldts, rsrc, phone_type, phone_number, forwarding_number
from new_rows
where _dv_rank = 1
    -- Under the unknown key, stored groups with one hashdiff and load date look like one. Their rows are compared instead.
    and not exists (
        select 1
        from main.customer_phone_ms as stored
        where stored.hk_customer_h = '00000000000000000000000000000000'
            and stored.hk_customer_h = new_rows.hk_customer_h
            and stored.ldts = new_rows.ldts
            and stored.hd_customer_phone_ms is not distinct from new_rows.hd_customer_phone_ms
            and stored.phone_type is not distinct from new_rows.phone_type
            and stored.phone_number is not distinct from new_rows.phone_number
            and stored.forwarding_number is not distinct from new_rows.forwarding_number
    )

union all

-- A key's only row is always new.
select hk_customer_h, hd_customer_phone_ms, ldts, rsrc, phone_type, phone_number, forwarding_number
from staged
where not exists (select 1 from repeated_keys where repeated_keys.hk_customer_h = staged.hk_customer_h);

-- End-dated view customer_phone_ms_v1, from customer_phone_ms.

create or replace view main.customer_phone_ms_v1 as
-- Of several versions at one load date, the greatest is in force.
with versions as (
    select
        hk_customer_h, hd_customer_phone_ms, ldts,
        lead(ldts) over (partition by hk_customer_h order by ldts, hd_customer_phone_ms nulls first) as _dv_next
    from (select distinct hk_customer_h, hd_customer_phone_ms, ldts from main.customer_phone_ms) as stored
)

select
    stored.hk_customer_h,
    stored.hd_customer_phone_ms,
    stored.ldts,
    stored.rsrc,
    coalesce(_dv_next - interval '1 microsecond', timestamp '8888-12-31 23:59:59') as ledts,
    stored.phone_type,
    stored.phone_number,
    stored.forwarding_number
from main.customer_phone_ms as stored
join versions on versions.hk_customer_h = stored.hk_customer_h and versions.hd_customer_phone_ms = stored.hd_customer_phone_ms and versions.ldts = stored.ldts;

commit;
