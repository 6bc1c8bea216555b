# promtool test rules deploy/prometheus/alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 15s
tests:
  - name: every process has gone, which a restart is not
    interval: 1m
    input_series:
      - { series: 'millrace_running{app="shop"}', values: 1 1 1 stale }
      - { series: 'millrace_running{app="fine",instance="old"}', values: 1 1 1 stale }
      - { series: 'millrace_running{app="fine",instance="new"}', values: 1+0x30 }
    alert_rule_test:
      - eval_time: 10m
        alertname: MillraceDown
        exp_alerts:
          - exp_labels: { app: shop, severity: critical }
            exp_annotations:
              summary: No process of shop is running
              description: The last lines of its log give the cause. Nothing is lost while the input is retained.
  - name: the broker is gone
    interval: 15s
    input_series:
      - { series: 'millrace_health{app="shop",state="disconnected"}', values: _ 1+0x8 }
      - { series: 'millrace_health{app="blip",state="disconnected"}', values: _ _ _ 1 stale }
    alert_rule_test:
      - eval_time: 1m
        alertname: MillraceLogUnreachable
        exp_alerts:
          - exp_labels: { app: shop, severity: critical }
            exp_annotations:
              summary: shop cannot reach Kafka
              description: Its lag is not known until a broker answers again. Run millrace status for the cause.
  - name: a database refuses connections, as two processes tell it
    interval: 15s
    input_series:
      - { series: 'millrace_sink_health{app="shop",sink="warehouse",state="retrying",instance="a"}', values: _ 1+0x60 }
      - { series: 'millrace_sink_health{app="shop",sink="warehouse",state="retrying",instance="b"}', values: _ 1+0x60 }
      - { series: 'millrace_health{app="shop",state="retrying"}', values: _ 1+0x60 }
      - { series: 'millrace_sink_health{app="shop",sink="lake",state="healthy"}', values: 1+0x60 }
      - { series: 'millrace_retries_total{app="shop",code="MR_SQL"}', values: 0+2x60 }
    alert_rule_test:
      - eval_time: 1m
        alertname: MillraceSinkFailing
        exp_alerts:
          - exp_labels: { app: shop, sink: warehouse, severity: critical }
            exp_annotations:
              summary: shop cannot write to warehouse
              description: Its target, or a step before it, fails or hangs. Run millrace status for the cause.
      - { eval_time: 1m, alertname: MillraceStageFailing, exp_alerts: [] }
      - eval_time: 12m
        alertname: MillraceTaskRetrying
        exp_alerts:
          - exp_labels: { app: shop, severity: critical }
            exp_annotations:
              summary: shop keeps retrying
              description: A broker, bucket or database is away. The dashboard and the log name it.
  - name: a bucket hangs, and its requests time out in between
    interval: 15s
    input_series:
      - { series: 'millrace_sink_health{app="shop",sink="lake",state="stalled"}', values: 1 stale 1 1 }
      - { series: 'millrace_sink_health{app="shop",sink="lake",state="retrying"}', values: _ 1 stale }
    alert_rule_test:
      - eval_time: 30s
        alertname: MillraceSinkFailing
        exp_alerts:
          - exp_labels: { app: shop, sink: lake, severity: critical }
            exp_annotations:
              summary: shop cannot write to lake
              description: Its target, or a step before it, fails or hangs. Run millrace status for the cause.
  - name: a stage with no sink hangs
    interval: 15s
    input_series:
      - { series: 'millrace_health{app="shop",state="stalled"}', values: 1+0x8 }
    alert_rule_test:
      - eval_time: 1m
        alertname: MillraceStageFailing
        exp_alerts:
          - exp_labels: { app: shop, severity: critical }
            exp_annotations:
              summary: A stage of shop fails or hangs
              description: Run millrace status for the stage and the cause.
  - name: a process is silent for longer than a rebalance
    interval: 1m
    input_series:
      - { series: 'millrace_health{app="shop",state="unowned"}', values: 1+0x5 }
    alert_rule_test:
      - { eval_time: 1m, alertname: MillraceTasksUnowned, exp_alerts: [] }
      - eval_time: 3m
        alertname: MillraceTasksUnowned
        exp_alerts:
          - exp_labels: { app: shop, severity: critical }
            exp_annotations:
              summary: Some tasks of shop run in no process that answers
              description: Run millrace status to see which process is silent, and restart it.
  - name: a sink is paused, while another catches up
    interval: 1m
    input_series:
      - { series: 'millrace_sink_paused{app="shop",sink="lake"}', values: 1+0x70 }
      - { series: 'millrace_lag_records{app="shop",stage="lake",topic="orders"}', values: 0+13000x70 }
      - { series: 'millrace_lag_records{app="shop",stage="audit",topic="orders"}', values: 90000-1000x70 }
    alert_rule_test:
      - eval_time: 20m
        alertname: MillraceLagGrowing
        exp_alerts:
          - exp_labels: { app: shop, stage: lake, topic: orders, severity: warning }
            exp_annotations:
              summary: shop is falling behind orders in lake
              description: Add processes, up to one for each partition, or look for a slow or paused sink.
      - eval_time: 61m
        alertname: MillraceSinkPaused
        exp_alerts:
          - exp_labels: { app: shop, sink: lake, severity: warning }
            exp_annotations:
              summary: lake has been paused for an hour
              description: Run millrace resume before its input passes the topic's retention.
  - name: windows stay open
    interval: 1m
    input_series:
      - { series: 'millrace_window_age_seconds{app="shop",sink="lake"}', values: 7000+60x30 }
      - { series: 'millrace_watermark_delay_seconds{app="shop",operator="hourly"}', values: 7000+60x30 }
    alert_rule_test:
      - eval_time: 10m
        alertname: MillraceWindowOpenTooLong
        exp_alerts:
          - exp_labels: { app: shop, sink: lake, severity: warning }
            exp_annotations:
              summary: Records have waited over two hours for lake
              description: Run millrace flush, and give the window a rotateInterval or rotateSchedule.
      - eval_time: 20m
        alertname: MillraceEventTimeStuck
        exp_alerts:
          - exp_labels: { app: shop, operator: hourly, severity: warning }
            exp_annotations:
              summary: The open windows of hourly are over two hours behind
              description: Run millrace status to see which partition holds the watermark back.
  - name: records are set aside
    interval: 1m
    input_series:
      - { series: 'millrace_records_read_total{app="shop",stage="orders"}', values: 0+1000x20 }
      - { series: 'millrace_records_late_total{app="shop",stage="orders"}', values: 0+50x20 }
      - { series: 'millrace_records_dead_lettered_total{app="shop",stage="orders"}', values: 0+1x20 }
      - { series: 'millrace_records_skipped_total{app="shop",stage="orders"}', values: 0+0x20 }
    alert_rule_test:
      - eval_time: 5m
        alertname: MillraceRecordsRejected
        exp_alerts:
          - exp_labels: { app: shop, stage: orders, severity: warning }
            exp_annotations:
              summary: shop skipped or dead-lettered records in orders
              description: Mend the cause, then run millrace replay on the dead-letter topic.
      - eval_time: 15m
        alertname: MillraceRecordsLate
        exp_alerts:
          - exp_labels: { app: shop, stage: orders, severity: warning }
            exp_annotations:
              summary: Over 1% of records come too late in orders
              description: Raise the window's grace, or give it a late sink.
  - name: a process is overloaded
    interval: 1m
    input_series:
      - { series: 'millrace_commit_duration_seconds_bucket{app="shop",stage="orders",le="10"}', values: 0+0x40 }
      - { series: 'millrace_commit_duration_seconds_bucket{app="shop",stage="orders",le="30"}', values: 0+2x40 }
      - { series: 'millrace_commit_duration_seconds_bucket{app="shop",stage="orders",le="+Inf"}', values: 0+2x40 }
      - { series: 'millrace_rebalances_total{app="shop"}', values: 0+1x40 }
      - { series: 'millrace_memory_used_bytes{app="shop"}', values: 99+0x40 }
      - { series: 'millrace_memory_budget_bytes{app="shop"}', values: 100+0x40 }
    alert_rule_test:
      - eval_time: 20m
        alertname: MillraceCommitsSlow
        exp_alerts:
          - exp_labels: { app: shop, stage: orders, severity: warning }
            exp_annotations:
              summary: Commits of orders take over 20 s
              description: Look at the load on the brokers and on the sink.
      - eval_time: 20m
        alertname: MillraceRebalancing
        exp_alerts:
          - exp_labels: { app: shop, severity: warning }
            exp_annotations:
              summary: shop keeps rebalancing
              description: A process is restarting, or a callback blocks for longer than the session timeout.
      - eval_time: 31m
        alertname: MillraceMemoryBudgetFull
        exp_alerts:
          - exp_labels: { app: shop, severity: info }
            exp_annotations:
              summary: shop is at its memory budget
              description: Windows spill or roll early, and state is read from disk. Raise --memory.
