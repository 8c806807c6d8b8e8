-- What floor-next-day.sql needs on PostgreSQL.
create index on floor.customer_h (hk_customer);
create index on floor.order_h (hk_order);
create index on floor.part_h (hk_part);
create index on floor.order_customer_l (hk_order_customer);
create index on floor.item_l (hk_item);
create index on floor.customer_s (hk_customer);
create index on floor.order_s (hk_order);
create index on floor.item_s (hk_item);
analyze;
