-- The rows that floor.sql or floor-next-day.sql stores, with their hashes.
create temp table c as
select *, md5(customer_no) as hk_customer, md5(concat_ws('|', full_name, address, phone, balance, segment)) as hd
from raw.customers :where;

create temp table o as
select *, md5(order_no::varchar) as hk_order, md5(customer_no) as hk_customer,
       md5(concat_ws('|', order_no, customer_no)) as hk_order_customer,
       md5(concat_ws('|', status, total, ordered_on, priority, note)) as hd
from raw.orders :where;

create temp table i as
select *, md5(order_no::varchar) as hk_order, md5(part_no::varchar) as hk_part,
       md5(concat_ws('|', order_no, part_no, line_no)) as hk_item,
       md5(concat_ws('|', quantity, price, discount, shipped_on, ship_mode, note)) as hd
from raw.items :where;
