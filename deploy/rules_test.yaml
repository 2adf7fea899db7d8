rule_files: [../helm/gpu-exporter/rules.yaml]
tests:
  - name: GPUKernelSlower
    input_series:
      - { series: 'gpu_kernel_launches_total{workload="w", kernel="slower"}', values: 0+600x150 }
      - { series: 'gpu_kernel_launches_total{workload="w", kernel="steady"}', values: 0+600x150 }
      - { series: 'gpu_kernel_launches_total{workload="w", kernel="minor"}', values: 0+600x150 }
      - { series: 'gpu_kernel_seconds_total{workload="w", kernel="slower"}', values: 0+10x100 1020+20x49 }
      - { series: 'gpu_kernel_seconds_total{workload="w", kernel="steady"}', values: 0+10x150 }
      - { series: 'gpu_kernel_seconds_total{workload="w", kernel="minor"}', values: 0+0.01x100 1.1+0.1x49 }
    alert_rule_test:
      - { eval_time: 100m, alertname: GPUKernelSlower }
      - eval_time: 130m
        alertname: GPUKernelSlower
        exp_alerts:
          - exp_labels: { workload: "w", kernel: "slower", severity: "warning" }
            exp_annotations:
              summary: "slower in w takes half as long again as it did."
              action: "Look for throttling, a GPU that is now shared, or larger inputs."
  - name: Launches with no time do not lower a mean
    input_series:
      - { series: 'gpu_kernel_launches_total{kernel="whole"}', values: 0+60x20 }
      - { series: 'gpu_kernel_launches_total{kernel="killed"}', values: 0+120x20 }
      - { series: 'gpu_kernel_untimed_launches_total{kernel="killed"}', values: 0+60x20 }
      - { series: 'gpu_kernel_seconds_total{kernel="whole"}', values: 0+30x20 }
      - { series: 'gpu_kernel_seconds_total{kernel="killed"}', values: 0+30x20 }
    promql_expr_test:
      - expr: round(workload_kernel:gpu_kernel_mean_seconds:rate10m, 0.25)
        eval_time: 20m
        exp_samples:
          - { labels: '{kernel="whole"}', value: 0.5 }
          - { labels: '{kernel="killed"}', value: 0.5 }
  - name: GPUKernelError
    input_series:
      - { series: 'gpu_log_errors_total{workload="w"}', values: 0x20 1x40 }
      - { series: 'gpu_log_errors_total{workload="new"}', values: _x40 1x20 }
    alert_rule_test:
      - { eval_time: 15m, alertname: GPUKernelError }
      - eval_time: 22m
        alertname: GPUKernelError
        exp_alerts:
          - exp_labels: { workload: "w", severity: "warning" }
            exp_annotations:
              summary: "A kernel in w logged an error."
              action: "Read the line in the gpu-exporter container's log, or on the kernel's span."
      - eval_time: 41m
        alertname: GPUKernelError
        exp_alerts:
          - exp_labels: { workload: "new", severity: "warning" }
            exp_annotations:
              summary: "A kernel in new logged an error."
              action: "Read the line in the gpu-exporter container's log, or on the kernel's span."
      - { eval_time: 60m, alertname: GPUKernelError }
  - name: GPUValueNotFinite
    input_series:
      - { series: 'gpu_log_nonfinite_total{workload="w", name="residual"}', values: _x5 1x30 }
      - { series: 'gpu_log_nonfinite_total{workload="w", name="other"}', values: 0x35 }
    alert_rule_test:
      - eval_time: 6m
        alertname: GPUValueNotFinite
        exp_alerts:
          - exp_labels: { workload: "w", name: "residual", severity: "warning" }
            exp_annotations:
              summary: "residual in w was NaN or infinite."
              action: "Stop the job, and go back to a checkpoint from before it."
      - { eval_time: 30m, alertname: GPUValueNotFinite }
  - name: GPUStraggler
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", kind="compute", rank="0"}', values: 0+30x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", kind="compute", rank="1"}', values: 0+31x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", kind="compute", rank="2"}', values: 0+50x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", kind="communication", rank="0"}', values: 0+29x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", kind="communication", rank="1"}', values: 0+28x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", kind="communication", rank="2"}', values: 0+5x30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { workload: "w", rank: "2", severity: "warning" }
            exp_annotations:
              summary: "Rank 2 of w computes for a fifth longer than the median rank."
              action: "Check that rank's GPU for throttling, and its share of the data. The others are waiting for it."
  - name: GPULost
    input_series:
      - { series: 'gpu_device_up{gpu="0", instance="n"}', values: 1x5 0x5 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GPULost }
      - eval_time: 9m
        alertname: GPULost
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", severity: "critical" }
            exp_annotations:
              summary: "GPU 0 on n does not answer."
              action: "Drain the node, look for XIDs in dmesg, and reset the GPU or reboot."
  - name: GPUXID
    input_series:
      - { series: 'gpu_device_xid_code_errors_total{gpu="0", instance="n", xid="79"}', values: _x5 1x30 2x5 }
    alert_rule_test:
      - eval_time: 6m
        alertname: GPUXID
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", xid: "79", severity: "warning" }
            exp_annotations:
              summary: "GPU 0 on n reported XID 79."
              action: "The exporter's log says what the code means and what to do."
      - { eval_time: 30m, alertname: GPUXID }
      - eval_time: 38m
        alertname: GPUXID
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", xid: "79", severity: "warning" }
            exp_annotations:
              summary: "GPU 0 on n reported XID 79."
              action: "The exporter's log says what the code means and what to do."
  - name: GPUUncorrectedECC
    input_series:
      - { series: 'gpu_device_ecc_errors_total{gpu="0", instance="n", type="uncorrected"}', values: 0x5 1x5 }
      - { series: 'gpu_device_ecc_errors_total{gpu="0", instance="n", type="corrected"}', values: 9x10 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GPUUncorrectedECC }
      - eval_time: 8m
        alertname: GPUUncorrectedECC
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", type: "uncorrected", severity: "critical" }
            exp_annotations:
              summary: "GPU 0 on n had a memory error that ECC could not correct."
              action: "Drain the node and reset the GPU."
  - name: GPURemapPending
    input_series:
      - { series: 'gpu_device_remap_pending{gpu="0", instance="n"}', values: 0x5 1x5 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GPURemapPending }
      - eval_time: 8m
        alertname: GPURemapPending
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", severity: "warning" }
            exp_annotations:
              summary: "GPU 0 on n has bad memory that is still in use."
              action: "Reset the GPU when it is free."
  - name: GPURemapFailed
    input_series:
      - { series: 'gpu_device_remap_failed{gpu="0", instance="n"}', values: 0x5 1x5 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GPURemapFailed }
      - eval_time: 8m
        alertname: GPURemapFailed
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", severity: "critical" }
            exp_annotations:
              summary: "GPU 0 on n could not remap a bad row."
              action: "Take the GPU out of service and have it replaced."
  - name: GPUThrottled
    input_series:
      - { series: 'gpu_device_throttled{gpu="0", instance="n", reason="thermal"}', values: 0x10 1x20 }
      - { series: 'gpu_device_throttled{gpu="0", instance="n", reason="power"}', values: 1x30 }
    alert_rule_test:
      - { eval_time: 9m, alertname: GPUThrottled }
      - eval_time: 25m
        alertname: GPUThrottled
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", reason: "thermal", severity: "warning" }
            exp_annotations:
              summary: "GPU 0 on n is being slowed down: thermal."
              action: "Check its cooling and its power supply."
  - name: GPUAllocatedButIdle
    input_series:
      - { series: 'gpu_device_allocation_info{uuid="old", pod="old"}', values: 1x70 }
      - { series: 'gpu_device_allocation_info{uuid="mig", pod="mig"}', values: 1x70 }
      - { series: 'gpu_device_allocation_info{uuid="busy", pod="busy"}', values: 1x70 }
      - { series: 'gpu_device_utilization_ratio{uuid="old"}', values: 0x70 }
      - { series: 'gpu_device_graphics_active_ratio{uuid="mig"}', values: 0x70 }
      - { series: 'gpu_device_utilization_ratio{uuid="busy"}', values: 0.5x70 }
    alert_rule_test:
      - { eval_time: 30m, alertname: GPUAllocatedButIdle }
      - eval_time: 65m
        alertname: GPUAllocatedButIdle
        exp_alerts:
          - exp_labels: { uuid: "old", pod: "old", severity: "info" }
            exp_annotations:
              summary: "old has held an idle GPU for an hour."
              action: "Ask its owner to release the GPU."
          - exp_labels: { uuid: "mig", pod: "mig", severity: "info" }
            exp_annotations:
              summary: "mig has held an idle GPU for an hour."
              action: "Ask its owner to release the GPU."
  - name: GPUExporterDown
    input_series:
      - { series: 'up{job="m/gpu-exporter-sidecars", instance="n"}', values: 1x5 0x10 }
      - { series: 'up{job="other"}', values: 0x15 }
    alert_rule_test:
      - { eval_time: 7m, alertname: GPUExporterDown }
      - eval_time: 13m
        alertname: GPUExporterDown
        exp_alerts:
          - exp_labels: { job: "m/gpu-exporter-sidecars", instance: "n", severity: "warning" }
            exp_annotations:
              summary: "gpu-exporter at n cannot be scraped."
              action: "Read its log, which says if its port is taken. A NetworkPolicy, a mesh or the monitor's sample limit may also be in the way."
  - name: GPURecordsDropped
    input_series:
      - { series: 'gpu_exporter_records_dropped_total{instance="n", reason="ring_full"}', values: 0x15 1x5 }
    alert_rule_test:
      - { eval_time: 14m, alertname: GPURecordsDropped }
      - eval_time: 18m
        alertname: GPURecordsDropped
        exp_alerts:
          - exp_labels: { instance: "n", reason: "ring_full", severity: "warning" }
            exp_annotations:
              summary: "Records are being lost at n: ring_full."
              action: "For ring_full, log less, raise GPULOG_RING, or give the sidecar more CPU. For budget, enlarge the volume."
  - name: GPUExporterShedding
    input_series:
      - { series: 'gpu_exporter_memory_shed_total{instance="n", use="attributes"}', values: 0+1x30 }
      - { series: 'gpu_exporter_memory_shed_total{instance="n", use="probes"}', values: 0x5 9x25 }
      - { series: 'gpu_exporter_memory_shed_total{instance="n", use="intervals"}', values: 0+1x30 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GPUExporterShedding }
      - eval_time: 25m
        alertname: GPUExporterShedding
        exp_alerts:
          - exp_labels: { instance: "n", use: "attributes", severity: "info" }
            exp_annotations:
              summary: "gpu-exporter at n is leaving out attributes to stay within its memory."
              action: "Totals are still right. To keep the detail, raise the container's memory limit."
  - name: GPURecordingStopped
    input_series:
      - { series: 'gpu_exporter_recording_up{instance="n"}', values: 1x5 0x15 }
    alert_rule_test:
      - { eval_time: 5m, alertname: GPURecordingStopped }
      - eval_time: 8m
        alertname: GPURecordingStopped
        exp_alerts:
          - exp_labels: { instance: "n", severity: "warning" }
            exp_annotations:
              summary: "The recording at n is not being written."
              action: "The exporter's log says why. Look for a full disk, or a file system that hangs."
  - name: GPUKernelsNotTimed
    input_series:
      - { series: 'gpu_workload_processes{workload="w", timers="unavailable"}', values: 1x15 }
      - { series: 'gpu_workload_processes{workload="w", timers="paused"}', values: 1x15 }
    alert_rule_test:
      - { eval_time: 5m, alertname: GPUKernelsNotTimed }
      - eval_time: 12m
        alertname: GPUKernelsNotTimed
        exp_alerts:
          - exp_labels: { workload: "w", timers: "unavailable", severity: "info" }
            exp_annotations:
              summary: "The kernels of w are not being timed."
              action: "The workload's own log says why. Most often its image has no CUPTI."
  - name: GPUAttributionFailing
    input_series:
      - { series: 'gpu_exporter_attribution_up{instance="n"}', values: 1x5 0x15 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GPUAttributionFailing }
      - eval_time: 18m
        alertname: GPUAttributionFailing
        exp_alerts:
          - exp_labels: { instance: "n", severity: "warning" }
            exp_annotations:
              summary: "gpu-exporter at n cannot tell who uses its GPUs."
              action: "Run `gpu-exporter check -k` in its pod. DRA needs node.dra, and MIG needs node.mig."
