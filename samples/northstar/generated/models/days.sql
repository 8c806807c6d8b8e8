-- Written by dvkit generate. Change the project, not this file.
-- Model days, from models/marts/days.sql.

create or replace table main.days as
select * from (
  select (cast('2024-01-01' as date) + (generated_number - 1) * interval '1 day') as date_day
  from (select generated_number from generate_series(1, (select cast((cast(cast(cast('2024-07-01' as date) as timestamp) as date) - cast(cast(cast('2024-01-01' as date) as timestamp) as date)) as bigint))) as numbers (generated_number)) as steps
) as spine
where date_day <= cast('2024-07-01' as date);
