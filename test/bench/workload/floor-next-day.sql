-- The least work that adds a delivery to the tables of floor.sql: one lookup for each table.
-- It finds no late row, misses a value that comes back, and keeps no record.
insert into floor.customer_h select hk_customer, customer_no, min(loaded_at), 'raw'
from (select hk_customer, customer_no, loaded_at from c union all select hk_customer, customer_no, loaded_at from o) n
where not exists (select 1 from floor.customer_h s where s.hk_customer = n.hk_customer)
group by hk_customer, customer_no;

insert into floor.order_h select hk_order, order_no, min(loaded_at), 'raw'
from (select hk_order, order_no, loaded_at from o union all select hk_order, order_no, loaded_at from i) n
where not exists (select 1 from floor.order_h s where s.hk_order = n.hk_order)
group by hk_order, order_no;

insert into floor.part_h select hk_part, part_no, min(loaded_at), 'raw'
from i n
where not exists (select 1 from floor.part_h s where s.hk_part = n.hk_part)
group by hk_part, part_no;

insert into floor.order_customer_l select hk_order_customer, hk_order, hk_customer, min(loaded_at), 'raw'
from o n
where not exists (select 1 from floor.order_customer_l s where s.hk_order_customer = n.hk_order_customer)
group by hk_order_customer, hk_order, hk_customer;

insert into floor.item_l select hk_item, hk_order, hk_part, min(loaded_at), 'raw'
from i n
where not exists (select 1 from floor.item_l s where s.hk_item = n.hk_item)
group by hk_item, hk_order, hk_part;

insert into floor.customer_s select hk_customer, hd, loaded_at, 'raw', full_name, address, phone, balance, segment
from c n
where not exists (select 1 from floor.customer_s s where s.hk_customer = n.hk_customer and s.hd = n.hd);

insert into floor.order_s select hk_order, hd, loaded_at, 'raw', status, total, ordered_on, priority, note
from o n
where not exists (select 1 from floor.order_s s where s.hk_order = n.hk_order and s.hd = n.hd);

insert into floor.item_s select hk_item, hd, loaded_at, 'raw', quantity, price, discount, shipped_on, ship_mode, note
from i n
where not exists (select 1 from floor.item_s s where s.hk_item = n.hk_item and s.hd = n.hd);
