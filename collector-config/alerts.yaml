# Prometheus rules for Seamline. docs/deployment.md says what each alert means.
#   promtool test rules collector-config/alerts.test.yaml

groups:
  - name: seamline-agents
    # Each sample below counts one minute, so that a sum over time is a count. Keep this interval.
    interval: 1m
    rules:
      - record: version:seamline_runs:per_minute
        expr: 60 * sum by (service_name, service_version) (rate(seamline_runs_total[5m]))

      - record: version_kind:seamline_findings:per_minute
        expr: |
          60 * sum by (service_name, service_version, handoff_finding_kind) (
            rate(handoff_finding_count_total{handoff_finding_severity=~"warning|error"}[5m])
          )

      # Thirty samples. [30m] would hold 31 in Prometheus 2.
      - record: version:seamline_runs:recent
        expr: sum_over_time(version:seamline_runs:per_minute[29m30s])

      - record: version_kind:seamline_findings:recent
        expr: sum_over_time(version_kind:seamline_findings:per_minute[29m30s])

      # The baseline is the rest of the service's last day: its other versions, and this version's own past.
      # Against other versions alone, an old version would raise an alert as soon as its fix was rolled out.
      - record: version:seamline_runs:baseline
        expr: |
          sum by (service_name) (sum_over_time(version:seamline_runs:per_minute[1d]))
          - on (service_name) group_right ()
          version:seamline_runs:recent

      - record: version_kind:seamline_findings:baseline
        expr: |
          sum by (service_name, handoff_finding_kind) (sum_over_time(version_kind:seamline_findings:per_minute[1d]))
          - on (service_name, handoff_finding_kind) group_right ()
          version_kind:seamline_findings:recent

      # Missing while there is too little traffic to judge. The 1 keeps a short clean baseline from proving much.
      - record: version_kind:seamline_findings:expected
        expr: |
          (version_kind:seamline_findings:baseline + 1)
          * on (service_name, service_version) group_left ()
          ((version:seamline_runs:recent >= 20) / (version:seamline_runs:baseline >= 100))

      # The 8 is room for chance when counts are small. The last line rules out a single burst,
      # such as one run with many findings, which shows in five samples.
      - alert: SeamlineFindingRateRose
        expr: |
          version_kind:seamline_findings:recent > 2 * version_kind:seamline_findings:expected + 8
          and count_over_time((version_kind:seamline_findings:per_minute > 0)[30m:1m]) > 6
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.handoff_finding_kind }} rose in {{ $labels.service_name }} {{ $labels.service_version }}:
            {{ $value | printf "%.0f" }} findings in 30 minutes.

  # These know a sidecar by its metrics, so the scrape job can have any name.
  - name: seamline-sidecar
    rules:
      - alert: SeamlineDown
        expr: up == 0 and last_over_time(seamline_analysis_restarts_total[1d])
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Seamline does not answer scrapes.

      - alert: SeamlineMissing
        expr: absent(seamline_analysis_restarts_total) unless on () ALERTS{alertname="SeamlineDown"}
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Prometheus sees no Seamline at all.

      - alert: SeamlineExporterDown
        expr: seamline_exporter_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Seamline cannot reach {{ $labels.exporter }}. Its requests wait in the journal.

      - alert: SeamlineExporterLagging
        expr: seamline_exporter_lag_seconds > 600 and seamline_exporter_up == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.exporter }} is {{ $value | humanizeDuration }} behind."

      - alert: SeamlineJournalNearlyFull
        expr: seamline_journal_bytes / (seamline_journal_bytes + seamline_journal_room_bytes) > 0.8
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: The journal has used {{ $value | humanizePercentage }} of its room.

      - alert: SeamlineTurningClientsAway
        expr: rate(seamline_refused_requests_total{reason="unavailable"}[3m]) > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Seamline cannot store requests, and asks clients to retry. SDKs soon give up.

      - alert: SeamlineRefusingBadRequests
        expr: rate(seamline_refused_requests_total{reason!="unavailable"}[10m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A client keeps sending requests that Seamline refuses ({{ $labels.reason }}).

      # `unsupported` is a signal that the backend does not take, such as logs sent to Phoenix.
      - alert: SeamlineItemsDropped
        expr: increase(seamline_dropped_items_total{reason!="unsupported"}[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.exporter }} will never get some telemetry ({{ $labels.reason }})."

      - alert: SeamlineRecordsLost
        expr: increase(seamline_lost_records_total[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.reader }} will never get some records in Kafka ({{ $labels.reason }})."

      # The lag alerts are blind meanwhile.
      - alert: SeamlineKafkaUnreachable
        expr: seamline_kafka_up == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Seamline gets no answer from Kafka.

      - alert: SeamlineItemsSetAside
        expr: increase(seamline_set_aside_items_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.exporter }} refused some telemetry, which is kept and can be sent again."

      - alert: SeamlineAnalysisDown
        expr: seamline_analysis_up == 0 or increase(seamline_analysis_restarts_total[15m]) > 3
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Analysis is down, or keeps restarting. Telemetry is still forwarded.

      - alert: SeamlineAnalysisLagging
        expr: seamline_analysis_lag_seconds > 600 and seamline_analysis_up == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Analysis is {{ $value | humanizeDuration }} behind.

      # Some reasons have no series until they first happen, and increase() misses a series' first count.
      - alert: SeamlineAnalysisShedding
        expr: |
          increase(seamline_shed_items_total[15m]) > 0
          or increase(seamline_shed_traces_total[15m]) > 0
          or (
            (seamline_shed_items_total > 0 unless seamline_shed_items_total offset 15m)
            or (seamline_shed_traces_total > 0 unless seamline_shed_traces_total offset 15m)
          ) * 1 and ignoring (reason) seamline_analysis_restarts_total offset 15m
        labels:
          severity: warning
        annotations:
          summary: Some telemetry was forwarded without full analysis ({{ $labels.reason }}).
