# increase() cannot see a series that is born above zero, so alerts on a single event also ask
# whether the series is new.
groups:
  - name: gpu-exporter.recordings
    rules:
      - record: workload_kernel:gpu_kernel_seconds:rate10m
        expr: sum by (namespace, workload, kernel) (rate(gpu_kernel_seconds_total[10m]))
      - record: workload_kernel:gpu_kernel_mean_seconds:rate10m
        expr: >-
          workload_kernel:gpu_kernel_seconds:rate10m
          / ((sum by (namespace, workload, kernel) (rate(gpu_kernel_launches_total[10m]))
          - sum by (namespace, workload, kernel) (rate(gpu_kernel_untimed_launches_total[10m]))
          or sum by (namespace, workload, kernel) (rate(gpu_kernel_launches_total[10m]))) > 0)
      - record: workload_rank:gpu_workload_compute_seconds:rate5m
        expr: sum by (namespace, workload, rank) (rate(gpu_workload_busy_seconds_total{kind="compute", rank!=""}[5m]))
      - record: uuid:gpu_device_busy:ratio
        expr: max by (uuid) (gpu_device_utilization_ratio) or max by (uuid) (gpu_device_graphics_active_ratio)

  - name: gpu-exporter.workloads
    rules:
      - alert: GPUKernelSlower
        expr: >-
          workload_kernel:gpu_kernel_mean_seconds:rate10m{kernel!="other"}
          > 1.5 * quantile_over_time(0.5, workload_kernel:gpu_kernel_mean_seconds:rate10m[6h] offset 30m)
          and workload_kernel:gpu_kernel_seconds:rate10m
          > on (namespace, workload) group_left 0.05 * sum by (namespace, workload) (workload_kernel:gpu_kernel_seconds:rate10m)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.kernel }} in {{ $labels.workload }} takes half as long again as it did."
          action: Look for throttling, a GPU that is now shared, or larger inputs.
      - alert: GPUKernelError
        expr: increase(gpu_log_errors_total[10m]) > 0 or (gpu_log_errors_total > 0 unless gpu_log_errors_total offset 10m)
        labels: { severity: warning }
        annotations:
          summary: A kernel in {{ $labels.workload }} logged an error.
          action: Read the line in the gpu-exporter container's log, or on the kernel's span.
      - alert: GPUValueNotFinite
        expr: increase(gpu_log_nonfinite_total[10m]) > 0 or (gpu_log_nonfinite_total > 0 unless gpu_log_nonfinite_total offset 10m)
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.name }} in {{ $labels.workload }} was NaN or infinite."
          action: Stop the job, and go back to a checkpoint from before it.
      - alert: GPUStraggler
        expr: >-
          workload_rank:gpu_workload_compute_seconds:rate5m
          > on (namespace, workload) group_left
          1.2 * (quantile by (namespace, workload) (0.5, workload_rank:gpu_workload_compute_seconds:rate5m) > 0.05)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Rank {{ $labels.rank }} of {{ $labels.workload }} computes for a fifth longer than the median rank.
          action: Check that rank's GPU for throttling, and its share of the data. The others are waiting for it.

  - name: gpu-exporter.devices
    rules:
      - alert: GPULost
        expr: gpu_device_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} does not answer.
          action: Drain the node, look for XIDs in dmesg, and reset the GPU or reboot.
      - alert: GPUXID
        expr: >-
          increase(gpu_device_xid_code_errors_total[10m]) > 0
          or (gpu_device_xid_code_errors_total unless gpu_device_xid_code_errors_total offset 10m)
        labels: { severity: warning }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} reported XID {{ $labels.xid }}.
          action: The exporter's log says what the code means and what to do.
      - alert: GPUUncorrectedECC
        expr: gpu_device_ecc_errors_total{type="uncorrected"} > 0
        labels: { severity: critical }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} had a memory error that ECC could not correct.
          action: Drain the node and reset the GPU.
      - alert: GPURemapPending
        expr: gpu_device_remap_pending == 1 or gpu_device_retirement_pending == 1
        labels: { severity: warning }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has bad memory that is still in use.
          action: Reset the GPU when it is free.
      - alert: GPURemapFailed
        expr: gpu_device_remap_failed == 1
        labels: { severity: critical }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} could not remap a bad row.
          action: Take the GPU out of service and have it replaced.
      - alert: GPUThrottled
        expr: avg_over_time(gpu_device_throttled{reason=~"thermal|hardware|hardware_thermal|power_brake"}[10m]) > 0.2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "GPU {{ $labels.gpu }} on {{ $labels.instance }} is being slowed down: {{ $labels.reason }}."
          action: Check its cooling and its power supply.
      - alert: GPUAllocatedButIdle
        expr: max by (uuid, namespace, pod, hpc_job) (gpu_device_allocation_info) and on (uuid) uuid:gpu_device_busy:ratio < 0.01
        for: 1h
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.pod }}{{ $labels.hpc_job }} has held an idle GPU for an hour."
          action: Ask its owner to release the GPU.

  - name: gpu-exporter.health
    rules:
      - alert: GPUExporterDown
        expr: up{job=~".*gpu-exporter.*"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: gpu-exporter at {{ $labels.instance }} cannot be scraped.
          action: Read its log, which says if its port is taken. A NetworkPolicy, a mesh or the monitor's sample limit may also be in the way.
      - alert: GPURecordsDropped
        expr: >-
          increase(gpu_exporter_records_dropped_total[10m]) > 0
          or (gpu_exporter_records_dropped_total > 0 unless gpu_exporter_records_dropped_total offset 10m)
          or increase(gpu_exporter_files_dropped_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Records are being lost at {{ $labels.instance }}: {{ $labels.reason }}."
          action: For ring_full, log less, raise GPULOG_RING, or give the sidecar more CPU. For budget, enlarge the volume.
      - alert: GPUExporterShedding
        expr: increase(gpu_exporter_memory_shed_total{use!="intervals"}[5m]) > 0
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "gpu-exporter at {{ $labels.instance }} is leaving out {{ $labels.use }} to stay within its memory."
          action: Totals are still right. To keep the detail, raise the container's memory limit.
      - alert: GPURecordingStopped
        expr: gpu_exporter_recording_up == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The recording at {{ $labels.instance }} is not being written.
          action: The exporter's log says why. Look for a full disk, or a file system that hangs.
      - alert: GPUKernelsNotTimed
        expr: gpu_workload_processes{timers="unavailable"} > 0
        for: 10m
        labels: { severity: info }
        annotations:
          summary: The kernels of {{ $labels.workload }} are not being timed.
          action: The workload's own log says why. Most often its image has no CUPTI.
      - alert: GPUAttributionFailing
        expr: gpu_exporter_attribution_up == 0 or gpu_exporter_attribution_unmatched > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: gpu-exporter at {{ $labels.instance }} cannot tell who uses its GPUs.
          action: Run `gpu-exporter check -k` in its pod. DRA needs node.dra, and MIG needs node.mig.
