sources:
  - name: depot
    tables:
      - name: parcels
        path: parcels/*.csv
        columns:
          - {name: scanned_on, data_type: date}
          - {name: parcel_no, data_type: bigint}
          - {name: sender_no, data_type: varchar}
          - {name: state, data_type: varchar}
          - {name: weight, data_type: 'decimal(12,2)'}

stages:
  - name: stg_parcels
    source_model: {depot: parcels}
    ldts: scanned_on
    rsrc: '!depot'
    hashed_columns:
      hk_parcel: [parcel_no]
      hk_sender: [sender_no]
      hk_parcel_sender: [parcel_no, sender_no]
      hd_parcel: {is_hashdiff: true, columns: [state, weight]}

hubs:
  - {name: parcel_h, hashkey: hk_parcel}
  - {name: sender_h, hashkey: hk_sender}

links:
  - {name: parcel_sender_l, link_hashkey: hk_parcel_sender, foreign_hashkeys: [hk_parcel, hk_sender]}

satellites:
  - {name: parcel_s, parent_hashkey: hk_parcel, src_hashdiff: hd_parcel, view: parcel_s_v1}

eff_satellites:
  - {name: parcel_sender_es, tracked_hashkey: hk_parcel_sender, driving_key: [hk_parcel]}
