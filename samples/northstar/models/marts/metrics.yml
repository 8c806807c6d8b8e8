models:
  - name: days
    description: One row a day, for the metrics that look back in time.
    time_spine: {standard_granularity_column: date_day}
    columns: [{name: date_day, granularity: day}]

semantic_models:
  - name: orders
    model: ref('mart_order_features')
    defaults: {agg_time_dimension: ordered_on}
    entities:
      - {name: order, type: primary, expr: order_id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: ordered_on, type: time, expr: order_ts, type_params: {time_granularity: day}}
      - {name: region, type: categorical}
      - {name: segment, type: categorical}
    measures:
      - {name: order_count, agg: sum, expr: 1}
      - {name: revenue_minor, agg: sum, expr: item_total_minor}
      - {name: labelled_count, agg: count, expr: is_late}
      - {name: late_count, agg: sum_boolean, expr: is_late}

metrics:
  - {name: orders, label: Orders, type: simple, type_params: {measure: order_count}}
  - {name: revenue, label: Revenue in cents, type: simple, type_params: {measure: revenue_minor}}
  - {name: labelled_orders, label: Orders with a known outcome, type: simple, type_params: {measure: labelled_count}}
  - {name: late_orders, label: Late orders, type: simple, type_params: {measure: late_count}}
  - name: late_share
    label: Share of late orders
    type: ratio
    type_params: {numerator: late_orders, denominator: labelled_orders}
  - name: revenue_change
    label: Revenue against the month before
    type: derived
    type_params:
      expr: revenue - month_before
      metrics: [revenue, {name: revenue, alias: month_before, offset_window: 1 month}]
  - name: orders_in_7_days
    label: Orders in the last 7 days
    type: cumulative
    type_params: {measure: order_count, cumulative_type_params: {window: 7 days}}
