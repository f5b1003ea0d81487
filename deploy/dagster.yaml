# Dagster's settings under Docker Compose: those of pipeline/history/dagster.yaml, on PostgreSQL.
storage:
  postgres:
    postgres_db:
      scheme: postgresql+psycopg2
      hostname: { env: POSTGRES_HOST }
      port: { env: POSTGRES_PORT }
      username: dagster
      password: { env: POSTGRES_PASSWORD }
      db_name: dagster

telemetry:
  enabled: false
nux:
  enabled: false

compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

concurrency:
  pools:
    granularity: run
    default_limit: 1

python_logs:
  python_log_level: INFO

run_monitoring:
  enabled: true

retention:
  sensor:
    purge_after_days:
      skipped: 1
