-- What a daily build on PostgreSQL must read of the large tables, to find out whether one has lost rows.
select
    (select count(*) from vault_depot.parcels),
    (select count(*) from vault.parcel_h),
    (select count(*) from vault.parcel_sender_l),
    (select count(*) from vault.parcel_s),
    (select count(*) from vault.parcel_sender_es)
