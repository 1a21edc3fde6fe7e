# promtool test rules collector-config/alerts.test.yaml
#
# A series has one sample a minute. `0+10x60` starts at 0 and grows by 10 for 60 minutes; `_x60` is absent.

rule_files: [alerts.yaml]

tests:
  - name: a new version is worse than the one that it replaced
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x180
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0+1x180
      - series: seamline_runs_total{service_name="shop", service_version="v2"}
        values: _x180 0+100x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v2", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: _x180 0+10x60
    alert_rule_test:
      - {eval_time: 179m, alertname: SeamlineFindingRateRose}
      - eval_time: 230m
        alertname: SeamlineFindingRateRose
        exp_alerts:
          - exp_labels: {severity: warning, service_name: shop, service_version: v2, handoff_finding_kind: loop}
            exp_annotations:
              summary: "loop rose in shop v2: 300 findings in 30 minutes."

  - name: a canary is worse than the version beside it
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0+1x60
      - series: seamline_runs_total{service_name="shop", service_version="v2"}
        values: 0+5x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v2", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0+1x60
    alert_rule_test:
      - eval_time: 50m
        alertname: SeamlineFindingRateRose
        exp_alerts:
          - exp_labels: {severity: warning, service_name: shop, service_version: v2, handoff_finding_kind: loop}
            exp_annotations:
              summary: "loop rose in shop v2: 30 findings in 30 minutes."

  - name: a version gets worse than its own past, and recovers
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x300
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0+1x180 190+10x59 781+1x59
    alert_rule_test:
      - {eval_time: 179m, alertname: SeamlineFindingRateRose}
      - eval_time: 230m
        alertname: SeamlineFindingRateRose
        exp_alerts:
          - exp_labels: {severity: warning, service_name: shop, service_version: v1, handoff_finding_kind: loop}
            exp_annotations:
              summary: "loop rose in shop v1: 300 findings in 30 minutes."
      - {eval_time: 290m, alertname: SeamlineFindingRateRose}

  - name: a kind that never occurred before
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x240
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: _x180 1+1x60
    alert_rule_test:
      - eval_time: 230m
        alertname: SeamlineFindingRateRose
        exp_alerts:
          - exp_labels: {severity: warning, service_name: shop, service_version: v1, handoff_finding_kind: loop}
            exp_annotations:
              summary: "loop rose in shop v1: 30 findings in 30 minutes."

  - name: the sidecars of several pods are counted together
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0x60
      - series: seamline_runs_total{service_name="shop", service_version="v2", pod="a"}
        values: 0+0.5x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v2", handoff_finding_kind="loop", handoff_finding_severity="error", pod="a"}
        values: 0+0.2x60
      - series: seamline_runs_total{service_name="shop", service_version="v2", pod="b"}
        values: 0+0.5x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v2", handoff_finding_kind="loop", handoff_finding_severity="error", pod="b"}
        values: 0+0.2x60
    alert_rule_test:
      - eval_time: 50m
        alertname: SeamlineFindingRateRose
        exp_alerts:
          - exp_labels: {severity: warning, service_name: shop, service_version: v2, handoff_finding_kind: loop}
            exp_annotations:
              summary: "loop rose in shop v2: 12 findings in 30 minutes."

  - name: more traffic at the same rate is no rise
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x180 19000+1000x59
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0+1x180 190+10x59
    alert_rule_test:
      - {eval_time: 230m, alertname: SeamlineFindingRateRose}

  - name: rolling out a fix does not accuse the old version
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x180 18050+50x59
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0+10x180 1805+5x59
      - series: seamline_runs_total{service_name="shop", service_version="v2"}
        values: _x180 0+50x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v2", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: _x180 0x60
    alert_rule_test:
      - {eval_time: 230m, alertname: SeamlineFindingRateRose}

  - name: a version with too few runs is not judged
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0x60
      - series: seamline_runs_total{service_name="shop", service_version="v2"}
        values: 0+0.5x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v2", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0+0.5x60
    alert_rule_test:
      - {eval_time: 50m, alertname: SeamlineFindingRateRose}

  - name: a service with too short a past is not judged, nor compared with another
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+2x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0x30 2+2x29
      - series: seamline_runs_total{service_name="bank", service_version="v1"}
        values: 0+100x60
      - series: handoff_finding_count_total{service_name="bank", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0x60
    alert_rule_test:
      - {eval_time: 60m, alertname: SeamlineFindingRateRose}

  - name: a common finding that gets a little more common
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x240
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0+10x180 1815+15x59
    alert_rule_test:
      - {eval_time: 230m, alertname: SeamlineFindingRateRose}

  - name: a few findings can be chance
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x240
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0x180 0+0.2x60
    alert_rule_test:
      - {eval_time: 230m, alertname: SeamlineFindingRateRose}

  - name: one burst is no rise
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x240
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0x180 40x60
    alert_rule_test:
      - {eval_time: 195m, alertname: SeamlineFindingRateRose}
      - {eval_time: 205m, alertname: SeamlineFindingRateRose}

  - name: findings of severity info never count
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x240
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="info"}
        values: 0x180 0+10x60
    alert_rule_test:
      - {eval_time: 230m, alertname: SeamlineFindingRateRose}

  - name: a restart of the sidecar is no rise
    interval: 1m
    input_series:
      - series: seamline_runs_total{service_name="shop", service_version="v1"}
        values: 0+100x180 0+100x60
      - series: handoff_finding_count_total{service_name="shop", service_version="v1", handoff_finding_kind="loop", handoff_finding_severity="error"}
        values: 0+5x180 0+5x60
    alert_rule_test:
      - {eval_time: 200m, alertname: SeamlineFindingRateRose}

  - name: a sidecar stops answering; a restart and other targets do not count
    interval: 1m
    input_series:
      - series: up{instance="a"}
        values: 1x10 0x30
      - series: seamline_analysis_restarts_total{instance="a"}
        values: 0x10 stale
      - series: up{instance="other"}
        values: 0x40
      - series: up{instance="b"}
        values: 1x5 0 0 1 stale
      - series: seamline_analysis_restarts_total{instance="b"}
        values: 0x5 stale _ 0 stale
    alert_rule_test:
      - {eval_time: 7m, alertname: SeamlineDown}
      - eval_time: 15m
        alertname: SeamlineDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: "Seamline does not answer scrapes."
      - {eval_time: 30m, alertname: SeamlineMissing}

  - name: the only sidecar is gone from service discovery
    interval: 1m
    input_series:
      - series: up
        values: 1x15 stale
      - series: seamline_analysis_restarts_total
        values: 0x15 stale
    alert_rule_test:
      - {eval_time: 20m, alertname: SeamlineMissing}
      - eval_time: 30m
        alertname: SeamlineMissing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Prometheus sees no Seamline at all."

  - name: one backend is dead, one is slow, and one has a blip
    interval: 1m
    input_series:
      - series: seamline_exporter_up{exporter="dead"}
        values: 0x30
      - series: seamline_exporter_lag_seconds{exporter="dead"}
        values: 0+60x30
      - series: seamline_exporter_up{exporter="slow"}
        values: 1x30
      - series: seamline_exporter_lag_seconds{exporter="slow"}
        values: 0+45x30
      - series: seamline_exporter_up{exporter="blip"}
        values: 1x27 0 0 0
      - series: seamline_exporter_lag_seconds{exporter="blip"}
        values: 0x27 0+60x2
    alert_rule_test:
      - {eval_time: 4m, alertname: SeamlineExporterDown}
      - eval_time: 30m
        alertname: SeamlineExporterDown
        exp_alerts:
          - exp_labels: {severity: warning, exporter: dead}
            exp_annotations:
              summary: "Seamline cannot reach dead. Its requests wait in the journal."
      - {eval_time: 20m, alertname: SeamlineExporterLagging}
      - eval_time: 30m
        alertname: SeamlineExporterLagging
        exp_alerts:
          - exp_labels: {severity: warning, exporter: slow}
            exp_annotations:
              summary: "slow is 22m 30s behind."

  - name: the journal fills
    interval: 1m
    input_series:
      - series: seamline_journal_bytes
        values: 0+50x20
      - series: seamline_journal_room_bytes
        values: 1000-50x20
    alert_rule_test:
      - {eval_time: 16m, alertname: SeamlineJournalNearlyFull}
      - eval_time: 19m
        alertname: SeamlineJournalNearlyFull
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "The journal has used 95% of its room."

  - name: clients are turned away for a moment, and then for long
    interval: 1m
    input_series:
      - series: seamline_refused_requests_total{reason="unavailable"}
        values: 0 0 3x17 3+10x30
    alert_rule_test:
      - {eval_time: 6m, alertname: SeamlineTurningClientsAway}
      - eval_time: 30m
        alertname: SeamlineTurningClientsAway
        exp_alerts:
          - exp_labels: {severity: critical, reason: unavailable}
            exp_annotations:
              summary: "Seamline cannot store requests, and asks clients to retry. SDKs soon give up."
      - {eval_time: 45m, alertname: SeamlineRefusingBadRequests}

  - name: one bad request, and then many
    interval: 1m
    input_series:
      - series: seamline_refused_requests_total{reason="too_large"}
        values: 0 0 1x27 1+1x30
    alert_rule_test:
      - {eval_time: 10m, alertname: SeamlineRefusingBadRequests}
      - eval_time: 55m
        alertname: SeamlineRefusingBadRequests
        exp_alerts:
          - exp_labels: {severity: warning, reason: too_large}
            exp_annotations:
              summary: "A client keeps sending requests that Seamline refuses (too_large)."
      - {eval_time: 55m, alertname: SeamlineTurningClientsAway}

  - name: items are dropped and set aside; a signal that the backend lacks is no loss
    interval: 1m
    input_series:
      - series: seamline_dropped_items_total{exporter="jaeger", reason="journal_full"}
        values: 0x10 500x30
      - series: seamline_dropped_items_total{exporter="phoenix", reason="unsupported"}
        values: 0+100x40
      - series: seamline_set_aside_items_total{exporter="phoenix"}
        values: 0x10 1x30
    alert_rule_test:
      - {eval_time: 10m, alertname: SeamlineItemsDropped}
      - eval_time: 12m
        alertname: SeamlineItemsDropped
        exp_alerts:
          - exp_labels: {severity: critical, exporter: jaeger, reason: journal_full}
            exp_annotations:
              summary: "jaeger will never get some telemetry (journal_full)."
      - {eval_time: 30m, alertname: SeamlineItemsDropped}
      - {eval_time: 10m, alertname: SeamlineItemsSetAside}
      - eval_time: 12m
        alertname: SeamlineItemsSetAside
        exp_alerts:
          - exp_labels: {severity: warning, exporter: phoenix}
            exp_annotations:
              summary: "phoenix refused some telemetry, which is kept and can be sent again."

  - name: Kafka goes away, and deletes records before they are read
    interval: 1m
    input_series:
      - series: seamline_kafka_up
        values: 1x4 0x5 1x10
      - series: seamline_lost_records_total{reader="analysis", reason="retention"}
        values: 0x10 7x10
    alert_rule_test:
      - {eval_time: 6m, alertname: SeamlineKafkaUnreachable}
      - eval_time: 9m
        alertname: SeamlineKafkaUnreachable
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Seamline gets no answer from Kafka.
      - {eval_time: 10m, alertname: SeamlineRecordsLost}
      - eval_time: 12m
        alertname: SeamlineRecordsLost
        exp_alerts:
          - exp_labels: {severity: critical, reader: analysis, reason: retention}
            exp_annotations:
              summary: "analysis will never get some records in Kafka (retention)."

  - name: analysis stays down, keeps crashing, or restarts once
    interval: 1m
    input_series:
      - series: seamline_analysis_up{instance="down"}
        values: 0x20
      - series: seamline_analysis_up{instance="crashing"}
        values: 1x20
      - series: seamline_analysis_restarts_total{instance="crashing"}
        values: 0+1x20
      - series: seamline_analysis_up{instance="once"}
        values: 1x9 0 1x9
      - series: seamline_analysis_restarts_total{instance="once"}
        values: 0x9 1x10
    alert_rule_test:
      - {eval_time: 4m, alertname: SeamlineAnalysisDown}
      - eval_time: 20m
        alertname: SeamlineAnalysisDown
        exp_alerts:
          - exp_labels: {severity: warning, instance: down}
            exp_annotations:
              summary: "Analysis is down, or keeps restarting. Telemetry is still forwarded."
          - exp_labels: {severity: warning, instance: crashing}
            exp_annotations:
              summary: "Analysis is down, or keeps restarting. Telemetry is still forwarded."

  - name: analysis falls behind
    interval: 1m
    input_series:
      - series: seamline_analysis_up
        values: 1x30
      - series: seamline_analysis_lag_seconds
        values: 0+45x30
    alert_rule_test:
      - {eval_time: 20m, alertname: SeamlineAnalysisLagging}
      - eval_time: 30m
        alertname: SeamlineAnalysisLagging
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Analysis is 22m 30s behind."

  - name: analysis sheds, also for a reason that had no series before
    interval: 1m
    input_series:
      - series: seamline_analysis_restarts_total
        values: 0x60
      - series: seamline_shed_items_total{reason="lag"}
        values: 0x20 900x40
      - series: seamline_shed_items_total{reason="crash"}
        values: _x21 12x40
      - series: seamline_shed_traces_total{reason="settled_early"}
        values: _x21 3x40
    alert_rule_test:
      - {eval_time: 20m, alertname: SeamlineAnalysisShedding}
      - eval_time: 25m
        alertname: SeamlineAnalysisShedding
        exp_alerts:
          - exp_labels: {severity: warning, reason: lag}
            exp_annotations:
              summary: "Some telemetry was forwarded without full analysis (lag)."
          - exp_labels: {severity: warning, reason: crash}
            exp_annotations:
              summary: "Some telemetry was forwarded without full analysis (crash)."
          - exp_labels: {severity: warning, reason: settled_early}
            exp_annotations:
              summary: "Some telemetry was forwarded without full analysis (settled_early)."
      - {eval_time: 45m, alertname: SeamlineAnalysisShedding}

  - name: what was shed before Prometheus first looked is not news
    interval: 1m
    input_series:
      - series: seamline_analysis_restarts_total
        values: 0x20
      - series: seamline_shed_items_total{reason="crash"}
        values: 12x20
    alert_rule_test:
      - {eval_time: 5m, alertname: SeamlineAnalysisShedding}
      - {eval_time: 20m, alertname: SeamlineAnalysisShedding}
