-- What a daily build on DuckDB must read of the large tables, to look up the last file's keys.
with delivered as (
    select hk_parcel, hk_parcel_sender from vault.stg_parcels where ldts = timestamp ':day'
)
select
    (select count(*) from vault.parcel_h join delivered using (hk_parcel)),
    (select count(*) from vault.parcel_sender_l join delivered using (hk_parcel_sender)),
    (select count(hd_parcel) from vault.parcel_s join delivered using (hk_parcel)),
    (
        select count(*) from vault.parcel_sender_es
        where hk_parcel_sender in (select link.hk_parcel_sender from vault.parcel_sender_l as link join delivered using (hk_parcel))
    )
