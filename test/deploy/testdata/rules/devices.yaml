# Programs' XIDs, links, throttling and idle GPUs.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
tests:
  - name: A program's XID names the GPU's user, and a failed scrape or a restart does not repeat it
    input_series:
      - series: 'gpu_device_xid_code_errors_total{instance="node", gpu="0", uuid="u", xid="31"}'
        values: _x5 1x15 stale 1x15 stale
      - series: 'gpu_device_allocation_info{instance="node", uuid="u", namespace="a", pod="p", container="c"}'
        values: 1x50
      - series: 'gpu_device_allocation_info{instance="node", uuid="v", namespace="b", pod="p", container="c"}'
        values: 1x50
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="GPUXID", instance="node"}', value: 1 }
    alert_rule_test:
      - eval_time: 7m
        alertname: GPUXID
        exp_alerts:
          - exp_labels: { instance: node, gpu: "0", uuid: "u", xid: "31", severity: info }
            exp_annotations:
              summary: "GPU 0 on node reported XID 31, and needs nothing for it. It is used by a/p."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuxid
      - { eval_time: 32m, alertname: GPUXID }
  - name: The same code comes again, under Slurm
    input_series:
      - series: 'gpu_device_xid_code_errors_total{instance="node", gpu="0", uuid="u", xid="13"}'
        values: _x5 1x20 2x5
      - { series: 'gpu_device_allocation_info{instance="node", uuid="u", hpc_job="42"}', values: 1x30 }
    alert_rule_test:
      - { eval_time: 24m, alertname: GPUXID }
      - eval_time: 28m
        alertname: GPUXID
        exp_alerts:
          - exp_labels: { instance: node, gpu: "0", uuid: "u", xid: "13", severity: info }
            exp_annotations:
              summary: "GPU 0 on node reported XID 13, and needs nothing for it. It is used by job 42."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuxid
  - name: Errors that go on, but not old ones, a few, a burst, or a counter that is reset
    input_series:
      - series: 'gpu_device_nvlink_errors_total{instance="node", gpu="0", type="replay"}'
        values: 0+200x5 stale 1400+200x23
      - series: 'gpu_device_nvlink_errors_total{instance="node", gpu="0", type="crc_flit"}'
        values: 0+100x5 stale 700+100x23
      - series: 'gpu_device_pcie_errors_total{instance="old", gpu="0", type="replay"}'
        values: 90000x10 stale 90000x8 0x10
      - { series: 'gpu_device_pcie_errors_total{instance="few", gpu="0", type="correctable"}', values: 0+5x30 }
      - { series: 'gpu_device_pcie_errors_total{instance="burst", gpu="0", type="replay"}', values: 0x5 90000x24 }
    promql_expr_test:
      - expr: *raised
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPULinkErrors", instance="node"}', value: 1 }
    alert_rule_test:
      - { eval_time: 9m, alertname: GPULinkErrors }
      - eval_time: 15m
        alertname: GPULinkErrors
        exp_alerts:
          - exp_labels: { instance: node, gpu: "0", link: "NVLink", severity: warning }
            exp_annotations:
              summary: "GPU 0 on node has 300 NVLink errors a minute."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpulinkerrors
  - name: Heat is one alert, and the power cap none
    input_series:
      - { series: 'gpu_device_throttled{instance="node", gpu="0", reason="hardware"}', values: 0x10 1x4 stale 1x14 }
      - series: 'gpu_device_throttled{instance="node", gpu="0", reason="hardware_thermal"}'
        values: 0x10 1x4 stale 1x14
      - { series: 'gpu_device_throttled{instance="capped", gpu="0", reason="power"}', values: 1x30 }
      - { series: 'gpu_device_throttled{instance="brief", gpu="0", reason="thermal"}', values: 0x10 1 stale 0x18 }
    promql_expr_test:
      - expr: *raised
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUThrottled", instance="node"}', value: 1 }
    alert_rule_test:
      - { eval_time: 12m, alertname: GPUThrottled }
      - eval_time: 25m
        alertname: GPUThrottled
        exp_alerts:
          - exp_labels: { instance: node, gpu: "0", severity: warning }
            exp_annotations:
              summary: "GPU 0 on node is slowed down by heat or by its power supply 100% of the time."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gputhrottled
  - name: Idle GPUs are one alert for their holder, whose hour a failed scrape does not restart
    input_series:
      - series: 'gpu_device_allocation_info{instance="node", uuid="0", namespace="a", pod="p"}'
        values: 1x30 stale 1x38
      - series: 'gpu_device_allocation_info{instance="node", uuid="1", namespace="a", pod="p"}'
        values: 1x30 stale 1x38
      - { series: 'gpu_device_utilization_ratio{uuid="0"}', values: 0x30 stale 0x38 }
      - { series: 'gpu_device_utilization_ratio{uuid="1"}', values: 0x30 stale 0x38 }
      - { series: 'gpu_device_allocation_info{instance="slurm", uuid="mig", hpc_job="42"}', values: 1x70 }
      - { series: 'gpu_device_graphics_active_ratio{uuid="mig"}', values: 0x70 }
      # A namesake that works now and then, and a GPU that changes hands.
      - { series: 'gpu_device_allocation_info{instance="node", uuid="2", namespace="b", pod="p"}', values: 1x70 }
      - { series: 'gpu_device_utilization_ratio{uuid="2"}', values: 0x30 0.5 0x38 }
      - series: 'gpu_device_allocation_info{instance="node", uuid="3", namespace="a", pod="first"}'
        values: 1x30 stale
      - series: 'gpu_device_allocation_info{instance="node", uuid="3", namespace="a", pod="second"}'
        values: _x31 1x39
      - { series: 'gpu_device_utilization_ratio{uuid="3"}', values: 0x70 }
    alert_rule_test:
      - { eval_time: 59m, alertname: GPUAllocatedButIdle }
      - eval_time: 65m
        alertname: GPUAllocatedButIdle
        exp_alerts:
          - exp_labels: { instance: node, namespace: "a", pod: "p", severity: info }
            exp_annotations:
              summary: "a/p leaves 2 of its GPUs on node idle."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuallocatedbutidle
          - exp_labels: { instance: slurm, hpc_job: "42", severity: info }
            exp_annotations:
              summary: "Job 42 leaves 1 of its GPUs on slurm idle."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuallocatedbutidle
