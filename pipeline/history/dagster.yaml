# Dagster's settings for a home. It is copied there once, and is then yours to edit.
telemetry:
  enabled: false
nux:
  enabled: false

# Captured output could hold members' text, which run history must not.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# A run that crawls or trains waits in the queue for any other that does the same.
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
