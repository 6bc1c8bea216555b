# The thresholds suit windows of up to an hour. Adjust them to your own.
# Every process gives the same series of health and of a sink's lag, so those take `max`. The others add up.
groups:
  - name: millrace
    rules:
      - alert: MillraceDown
        expr: max by (app) (max_over_time(millrace_running[1h])) unless max by (app) (millrace_running) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No process of {{ $labels.app }} is running"
          description: The last lines of its log give the cause. Nothing is lost while the input is retained.
      - alert: MillraceLogUnreachable
        expr: max by (app) (millrace_health{state="disconnected"})
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.app }} cannot reach Kafka"
          description: Its lag is not known until a broker answers again. Run millrace status for the cause.
      - alert: MillraceSinkFailing
        expr: max by (app, sink) (millrace_sink_health{state=~"retrying|stalled"})
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.app }} cannot write to {{ $labels.sink }}"
          description: Its target, or a step before it, fails or hangs. Run millrace status for the cause.
      - alert: MillraceStageFailing
        expr: |
          max by (app) (millrace_health{state=~"retrying|stalled"})
          unless max by (app) (millrace_sink_health{state=~"retrying|stalled"})
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "A stage of {{ $labels.app }} fails or hangs"
          description: Run millrace status for the stage and the cause.
      - alert: MillraceTasksUnowned
        expr: max by (app) (millrace_health{state="unowned"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Some tasks of {{ $labels.app }} run in no process that answers"
          description: Run millrace status to see which process is silent, and restart it.
      - alert: MillraceTaskRetrying
        expr: sum by (app) (increase(millrace_retries_total[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.app }} keeps retrying"
          description: A broker, bucket or database is away. The dashboard and the log name it.
      - alert: MillraceLagGrowing
        expr: |
          sum by (app, stage, topic) (millrace_lag_records) > 10000
          and sum by (app, stage, topic) (deriv(millrace_lag_records[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.app }} is falling behind {{ $labels.topic }} in {{ $labels.stage }}"
          description: Add processes, up to one for each partition, or look for a slow or paused sink.
      - alert: MillraceWindowOpenTooLong
        expr: max by (app, sink) (millrace_window_age_seconds) > 2 * 3600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Records have waited over two hours for {{ $labels.sink }}"
          description: Run millrace flush, and give the window a rotateInterval or rotateSchedule.
      - alert: MillraceEventTimeStuck
        expr: max by (app, operator) (millrace_watermark_delay_seconds) > 2 * 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The open windows of {{ $labels.operator }} are over two hours behind"
          description: Run millrace status to see which partition holds the watermark back.
      - alert: MillraceSinkPaused
        expr: max by (app, sink) (millrace_sink_paused) == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.sink }} has been paused for an hour"
          description: Run millrace resume before its input passes the topic's retention.
      - alert: MillraceRecordsRejected
        expr: |
          sum by (app, stage) (
            increase(millrace_records_dead_lettered_total[10m]) + increase(millrace_records_skipped_total[10m])
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.app }} skipped or dead-lettered records in {{ $labels.stage }}"
          description: Mend the cause, then run millrace replay on the dead-letter topic.
      - alert: MillraceRecordsLate
        expr: |
          sum by (app, stage) (rate(millrace_records_late_total[10m]))
          > 0.01 * sum by (app, stage) (rate(millrace_records_read_total[10m]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 1% of records come too late in {{ $labels.stage }}"
          description: Raise the window's grace, or give it a late sink.
      - alert: MillraceCommitsSlow
        expr: |
          histogram_quantile(0.99, sum by (app, stage, le) (rate(millrace_commit_duration_seconds_bucket[10m]))) > 20
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Commits of {{ $labels.stage }} take over 20 s"
          description: Look at the load on the brokers and on the sink.
      - alert: MillraceRebalancing
        expr: max by (app) (increase(millrace_rebalances_total[15m])) > 10
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.app }} keeps rebalancing"
          description: A process is restarting, or a callback blocks for longer than the session timeout.
      - alert: MillraceMemoryBudgetFull
        expr: millrace_memory_used_bytes / millrace_memory_budget_bytes > 0.95
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.app }} is at its memory budget"
          description: Windows spill or roll early, and state is read from disk. Raise --memory.
