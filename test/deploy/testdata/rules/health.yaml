# Drivers, missing GPUs and classes of health.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
tests:
  - name: A driver is down
    input_series:
      # a never had a driver, b loses it in a reboot on a host that hides its bus, and cpu has no GPU.
      - { series: 'gpu_device_up{gpu="0", instance="a", uuid="unknown"}', values: 0x120 }
      - { series: 'gpu_exporter_driver_up{instance="a"}', values: 0x120 }
      - { series: 'gpu_device_up{gpu="0", instance="b", uuid="u"}', values: 1x30 stale }
      - { series: 'gpu_exporter_driver_up{instance="b"}', values: 1x30 stale _x20 0x70 }
      - { series: 'gpu_exporter_driver_up{instance="cpu"}', values: 0x120 }
      - { series: 'gpu_device_health{instance="a", gpu="0"}', values: 40x120 }
      - { series: 'gpu_device_health_problem{instance="a", gpu="0", problem="no_driver"}', values: 40x120 }
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 120m
        exp_samples:
          - { labels: '{alertname="GPUDriverDown", instance="a"}', value: 1 }
          - { labels: '{alertname="GPUDriverDown", instance="b"}', value: 1 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GPUDriverDown }
      - eval_time: 10m
        alertname: GPUDriverDown
        exp_alerts:
          - exp_labels: { instance: "a", severity: critical }
            exp_annotations:
              summary: "a has GPUs, but their driver does not answer."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpudriverdown
  - name: A node has fewer GPUs
    input_series:
      # a comes back with one of its two GPUs, b with none, and c with its own.
      - { series: 'gpu_device_up{gpu="0", instance="a"}', values: 1x30 stale _x9 1x80 }
      - { series: 'gpu_device_up{gpu="1", instance="a"}', values: 1x30 stale }
      - { series: 'gpu_exporter_driver_up{instance="a"}', values: 1x30 stale _x9 1x80 }
      - { series: 'gpu_device_up{gpu="0", instance="b"}', values: 1x30 stale }
      - { series: 'gpu_exporter_driver_up{instance="b"}', values: 1x30 stale _x30 1x60 }
      - { series: 'gpu_device_up{gpu="0", instance="c"}', values: 1x30 stale _x11 1x80 }
      - { series: 'gpu_exporter_driver_up{instance="c"}', values: 1x30 stale _x9 0 1x80 }
    promql_expr_test:
      - expr: *raised
        eval_time: 120m
        exp_samples:
          - { labels: '{alertname="GPUCountFell", instance="a"}', value: 1 }
          - { labels: '{alertname="GPUCountFell", instance="b"}', value: 1 }
    alert_rule_test:
      - { eval_time: 40m, alertname: GPUCountFell }
      - eval_time: 50m
        alertname: GPUCountFell
        exp_alerts:
          - exp_labels: { instance: "a", severity: critical }
            exp_annotations:
              summary: "a lacks 1 of the GPUs that it had within the last day."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpucountfell
  - name: Failed scrapes and a restart of the exporter neither put those off nor repeat them
    input_series:
      - { series: 'gpu_device_up{instance="driver", gpu="0"}', values: 0x2 stale 0x2 stale 0x10 stale _x3 0x20 }
      - { series: 'gpu_exporter_driver_up{instance="driver"}', values: 0x2 stale 0x2 stale 0x10 stale _x3 0x20 }
      - { series: 'gpu_device_up{instance="count", gpu="0"}', values: 1x2 stale 1x2 stale 1x10 stale _x3 1x20 }
      - { series: 'gpu_device_up{instance="count", gpu="1"}', values: 1 stale }
      - { series: 'gpu_exporter_driver_up{instance="count"}', values: 1x2 stale 1x2 stale 1x10 stale _x3 1x20 }
      - { series: 'gpu_device_health{instance="reset", gpu="0"}', values: 30x2 stale 30x2 stale 30x10 stale _x3 30x20 }
      - { series: 'gpu_device_health{instance="narrow", gpu="0"}', values: 10x2 stale 10x2 stale 10x10 stale _x3 10x20 }
    promql_expr_test:
      - expr: *raised
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="GPUDriverDown", instance="driver"}', value: 1 }
          - { labels: '{alertname="GPUCountFell", instance="count"}', value: 1 }
          - { labels: '{alertname="GPUUnhealthy", instance="reset"}', value: 1 }
          - { labels: '{alertname="GPUDegraded", instance="narrow"}', value: 1 }
      - expr: *raised
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="GPUDriverDown", instance="driver"}', value: 1 }
          - { labels: '{alertname="GPUCountFell", instance="count"}', value: 1 }
          - { labels: '{alertname="GPUUnhealthy", instance="reset"}', value: 1 }
          - { labels: '{alertname="GPUDegraded", instance="narrow"}', value: 1 }
  - name: A healthy node restarts, and its exporter is up before its driver
    input_series:
      - { series: 'gpu_exporter_driver_up{instance="node"}', values: 1x10 stale _x5 0 0 1x20 }
      - { series: 'gpu_device_up{instance="node", gpu="0", uuid="u"}', values: 1x10 stale _x7 1x20 }
      - { series: 'gpu_device_up{instance="node", gpu="0", uuid="unknown"}', values: _x17 0 0 stale }
      - { series: 'gpu_device_health{instance="node", gpu="0", uuid="u"}', values: 0x10 stale _x7 0x20 }
      - { series: 'gpu_device_health{instance="node", gpu="0", uuid="unknown"}', values: _x17 40 40 stale }
    promql_expr_test:
      - { expr: *raised, eval_time: 39m }
  - name: One slow reading is nothing, even with a failed scrape after it
    input_series:
      - { series: 'gpu_device_health{instance="node", gpu="0"}', values: 0x5 30 0x5 30 stale 0x10 }
    promql_expr_test:
      - { expr: *raised, eval_time: 24m }
    alert_rule_test:
      - { eval_time: 13m, alertname: GPUUnhealthy }
      - { eval_time: 13m, alertname: GPUDegraded }
  - name: An uncorrected memory error is one alert, which a reset ends
    input_series:
      - { series: 'gpu_device_health{instance="node", gpu="0"}', values: 0x4 30x15 0x20 }
      - { series: 'gpu_device_health_problem{instance="node", gpu="0", problem="xid_48"}', values: _x5 30x15 stale }
      - series: 'gpu_device_health_problem{instance="node", gpu="0", problem="remap_pending"}'
        values: _x6 30x14 stale
      - { series: 'gpu_device_health{instance="node", gpu="1"}', values: 0x40 }
      - { series: 'gpu_device_xid_code_errors_total{instance="node", gpu="0", xid="48"}', values: _x5 1x35 }
      - { series: 'gpu_device_xid_code_errors_total{instance="node", gpu="0", xid="45"}', values: _x5 1x35 }
      - { series: 'gpu_device_ecc_errors_total{instance="node", gpu="0", type="uncorrected"}', values: 0x4 1x35 }
      - { series: 'gpu_device_remap_pending{instance="node", gpu="0"}', values: 0x5 1x14 0x20 }
    promql_expr_test:
      - expr: *raised
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="GPUUnhealthy", instance="node"}', value: 1 }
    alert_rule_test:
      - eval_time: 8m
        alertname: GPUUnhealthy
        exp_alerts:
          - exp_labels: { instance: node, gpu: "0", severity: critical }
            exp_annotations:
              summary: "GPU 0 on node needs a reset: remap_pending, xid_48."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuunhealthy
      - { eval_time: 27m, alertname: GPUUnhealthy }
  - name: A GPU that falls off the bus is one alert, though a new exporter lacks its uuid
    input_series:
      - { series: 'gpu_device_up{instance="node", gpu="0", uuid="u"}', values: 1x4 0x9 stale }
      - { series: 'gpu_device_health{instance="node", gpu="0", uuid="u"}', values: 0x4 40x9 stale }
      - series: 'gpu_device_health_problem{instance="node", gpu="0", uuid="u", problem="lost"}'
        values: _x5 40x9 stale
      - series: 'gpu_device_health_problem{instance="node", gpu="0", uuid="u", problem="xid_79"}'
        values: _x5 40x9 stale
      - { series: 'gpu_device_up{instance="node", gpu="0", uuid="unknown"}', values: _x16 0x14 }
      - { series: 'gpu_device_health{instance="node", gpu="0", uuid="unknown"}', values: _x16 40x14 }
      - { series: 'gpu_exporter_driver_up{instance="node"}', values: 1x14 stale 1x14 }
    promql_expr_test:
      - expr: *raised
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUUnhealthy", instance="node"}', value: 1 }
    alert_rule_test:
      - eval_time: 8m
        alertname: GPUUnhealthy
        exp_alerts:
          - exp_labels: { instance: node, gpu: "0", severity: critical }
            exp_annotations:
              summary: "GPU 0 on node needs a reboot: lost, xid_79."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuunhealthy
  - name: A switch's fault is one alert for its node
    input_series:
      - { series: 'gpu_device_health{instance="node", gpu="0"}', values: 30x10 }
      - { series: 'gpu_device_health_problem{instance="node", gpu="0", problem="sxid_12028"}', values: 30x10 }
      - { series: 'gpu_device_health{instance="node", gpu="1"}', values: 30x10 }
      - { series: 'gpu_device_health_problem{instance="node", gpu="1", problem="sxid_12028"}', values: 30x10 }
      - { series: 'gpu_device_health{instance="node", gpu="2"}', values: 30x10 }
      - { series: 'gpu_device_health_problem{instance="node", gpu="2", problem="sxid_12028"}', values: 30x10 }
      - { series: 'gpu_device_health{instance="other", gpu="0"}', values: 50x10 }
      - { series: 'gpu_device_health_problem{instance="other", gpu="0", problem="remap_failed"}', values: 50x10 }
    alert_rule_test:
      - eval_time: 5m
        alertname: GPUUnhealthy
        exp_alerts:
          - exp_labels: { instance: node, severity: critical }
            exp_annotations:
              summary: "Several GPUs on node need a reset: sxid_12028."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuunhealthy
          - exp_labels: { instance: other, gpu: "0", severity: critical }
            exp_annotations:
              summary: "GPU 0 on other needs replacing: remap_failed."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuunhealthy
  - name: A link that is narrow whenever the GPU works, and a contained memory error
    input_series:
      - { series: 'gpu_device_health{instance="node", gpu="0"}', values: 10x9 0x9 10x19 }
      - series: 'gpu_device_health_problem{instance="node", gpu="0", problem="pcie_narrow"}'
        values: 10x9 stale _x9 10x19
      - { series: 'gpu_device_pcie_errors_total{instance="node", gpu="0", type="replay"}', values: 0+1000x40 }
      - { series: 'gpu_device_health{instance="other", gpu="0"}', values: 20x9 0x30 }
      - { series: 'gpu_device_health_problem{instance="other", gpu="0", problem="xid_94"}', values: 20x9 stale }
      - { series: 'gpu_device_xid_code_errors_total{instance="other", gpu="0", xid="94"}', values: 1x40 }
    promql_expr_test:
      - expr: *raised
        eval_time: 39m
        exp_samples:
          - { labels: '{alertname="GPUDegraded", instance="node"}', value: 1 }
          - { labels: '{alertname="GPUDegraded", instance="other"}', value: 1 }
    alert_rule_test:
      - eval_time: 8m
        alertname: GPUDegraded
        exp_alerts:
          - exp_labels: { instance: node, gpu: "0", severity: warning }
            exp_annotations:
              summary: "GPU 0 on node needs looking at: pcie_narrow."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpudegraded
          - exp_labels: { instance: other, gpu: "0", severity: warning }
            exp_annotations:
              summary: "GPU 0 on other needs its job restarted: xid_94."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpudegraded
