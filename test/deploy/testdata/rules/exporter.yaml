# The exporter's own troubles.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
tests:
  - name: A sidecar and a node are down, but not for a failed scrape or a restart
    input_series:
      - series: 'up{job="m/gpu-exporter-sidecars", namespace="a", pod="p", instance="10.0.0.1:9402"}'
        values: 1x5 0x10
      - { series: 'up{job="m/gpu-exporter", instance="node"}', values: 1x5 0x10 }
      - { series: 'up{job="m/gpu-exporter", instance="restarts"}', values: 1 0 1x5 0x3 1x4 }
      - { series: 'up{job="other"}', values: 0x15 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GPUExporterDown }
      - eval_time: 13m
        alertname: GPUExporterDown
        exp_alerts:
          - exp_labels:
              job: "m/gpu-exporter-sidecars"
              namespace: "a"
              pod: "p"
              instance: "10.0.0.1:9402"
              severity: warning
            exp_annotations:
              summary: "The exporter at a/p cannot be scraped."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuexporterdown
          - exp_labels: { job: "m/gpu-exporter", instance: node, severity: warning }
            exp_annotations:
              summary: "The exporter at node cannot be scraped."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuexporterdown
  - name: Losses are raised once, and not again after a failed scrape or a restart
    input_series:
      - series: >-
          gpu_exporter_records_dropped_total{namespace="a", pod="p", instance="10.0.0.1:9402", workload="w",
          reason="ring_full"}
        values: _x5 9x15 stale 9x15 0x12
      - series: >-
          gpu_exporter_records_dropped_total{namespace="a", pod="p", instance="10.0.0.1:9402", workload="w",
          reason="damaged"}
        values: _x5 0x15 stale 0x28
      - series: 'gpu_exporter_files_dropped_total{instance="host:9400", reason="budget"}'
        values: 0x4 1x15 stale 1x28
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="GPURecordsDropped", instance="10.0.0.1:9402", pod="p"}', value: 1 }
          - { labels: '{alertname="GPURecordsDropped", instance="host:9400"}', value: 1 }
    alert_rule_test:
      - eval_time: 6m
        alertname: GPURecordsDropped
        exp_alerts:
          - exp_labels:
              namespace: "a"
              pod: "p"
              instance: "10.0.0.1:9402"
              workload: "w"
              reason: ring_full
              severity: warning
            exp_annotations:
              summary: "The exporter at a/p is losing records of w: ring_full."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpurecordsdropped
          - exp_labels: { instance: "host:9400", reason: budget, severity: warning }
            exp_annotations:
              summary: "The exporter at host:9400 is losing records: budget."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpurecordsdropped
      - { eval_time: 31m, alertname: GPURecordsDropped }
  - name: Shedding that goes on, through a failed scrape
    input_series:
      - series: 'gpu_exporter_memory_shed_total{namespace="a", pod="p", instance="10.0.0.1:9402", use="attributes"}'
        values: 0+1x7 stale 9+1x21
      - series: 'gpu_exporter_memory_shed_total{namespace="a", pod="p", instance="10.0.0.1:9402", use="probes"}'
        values: 0x5 9x25
      - series: 'gpu_exporter_memory_shed_total{namespace="a", pod="p", instance="10.0.0.1:9402", use="intervals"}'
        values: 0+1x30
    alert_rule_test:
      - { eval_time: 10m, alertname: GPUExporterShedding }
      - eval_time: 18m
        alertname: GPUExporterShedding
        exp_alerts:
          - exp_labels: { namespace: "a", pod: "p", instance: "10.0.0.1:9402", use: attributes, severity: info }
            exp_annotations:
              summary: "The exporter at a/p is leaving out attributes to stay within its memory."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuexportershedding
  - name: A recording that has stopped, but not one that stalls for a moment
    input_series:
      - series: 'gpu_exporter_recording_up{namespace="a", pod="p", instance="10.0.0.1:9402"}'
        values: 1x5 0 stale 0x3 stale 0x7
      - { series: 'gpu_exporter_recording_up{instance="moment"}', values: 1x5 0 stale 1x12 }
    promql_expr_test:
      - expr: *raised
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="GPURecordingStopped", instance="10.0.0.1:9402", pod="p"}', value: 1 }
    alert_rule_test:
      - { eval_time: 7m, alertname: GPURecordingStopped }
      - eval_time: 8m
        alertname: GPURecordingStopped
        exp_alerts:
          - exp_labels: { namespace: "a", pod: "p", instance: "10.0.0.1:9402", severity: warning }
            exp_annotations:
              summary: "The exporter at a/p cannot write its recording."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpurecordingstopped
  - name: Timers that are unavailable, but not paused, or in a short job
    input_series:
      - series: >-
          gpu_workload_processes{namespace="a", pod="p", instance="10.0.0.1:9402", workload="w", timers="unavailable"}
        values: 1x5 stale 1x8
      - { series: 'gpu_workload_processes{namespace="b", pod="p", workload="w", timers="paused"}', values: 1x15 }
      - { series: 'gpu_workload_processes{workload="short", timers="unavailable"}', values: 1x3 stale }
    alert_rule_test:
      - { eval_time: 9m, alertname: GPUKernelsNotTimed }
      - eval_time: 11m
        alertname: GPUKernelsNotTimed
        exp_alerts:
          - exp_labels: { namespace: "a", pod: "p", instance: "10.0.0.1:9402", workload: "w", severity: info }
            exp_annotations:
              summary: "The kernels of w in a/p are not being timed."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpukernelsnottimed
  - name: Attribution that fails is one alert, and a kubelet's restart none
    input_series:
      - { series: 'gpu_exporter_attribution_up{instance="node", source="kubelet"}', values: 1x5 0x3 stale 0x10 }
      - { series: 'gpu_exporter_attribution_unmatched{instance="node"}', values: 0x5 2x3 stale 2x10 }
      - { series: 'gpu_exporter_attribution_up{instance="restart", source="kubelet"}', values: 1x5 0x2 stale 1x10 }
    promql_expr_test:
      - expr: *raised
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="GPUAttributionFailing", instance="node"}', value: 1 }
    alert_rule_test:
      - { eval_time: 15m, alertname: GPUAttributionFailing }
      - eval_time: 17m
        alertname: GPUAttributionFailing
        exp_alerts:
          - exp_labels: { instance: node, severity: warning }
            exp_annotations:
              summary: "The exporter at node cannot tell who uses its GPUs."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuattributionfailing
