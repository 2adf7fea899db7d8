# last_over_time(...[2m]) bridges scrapes that fail.
name: gpu-exporter.health
rules:
  - alert: GPUExporterDown
    expr: up{job=~".*gpu-exporter.*"} == 0
    for: 5m
    labels: { severity: warning }
    annotations:
      summary: The exporter at ${place} cannot be scraped.
  - alert: GPURecordsDropped
    expr: |-
      max by (${pod}, reason) (
      ${grown gpu_exporter_records_dropped_total}
      or increase(gpu_exporter_files_dropped_total[10m]) > 0)
    labels: { severity: warning }
    annotations:
      summary: >-
        The exporter at ${place} is losing records{{ with $labels.workload }} of {{ . }}{{ end }}: {{ $labels.reason }}.
  - alert: GPUExporterShedding
    expr: max by (namespace, pod, instance, use) (increase(gpu_exporter_memory_shed_total{use!="intervals"}[5m])) > 0
    for: 15m
    labels: { severity: info }
    annotations:
      summary: The exporter at ${place} is leaving out {{ $labels.use }} to stay within its memory.
  - alert: GPURecordingStopped
    expr: max by (namespace, pod, instance) (last_over_time(gpu_exporter_recording_up[2m])) == 0
    for: 2m
    labels: { severity: warning }
    annotations:
      summary: The exporter at ${place} cannot write its recording.
  - alert: GPUKernelsNotTimed
    expr: max by (${pod}) (last_over_time(gpu_workload_processes{timers="unavailable"}[2m])) > 0
    for: 10m
    labels: { severity: info }
    annotations:
      summary: The kernels of {{ $labels.workload }} in ${place} are not being timed.
  - alert: GPUAttributionFailing
    expr: |-
      count by (instance) (
        last_over_time(gpu_exporter_attribution_up[2m]) == 0
        or last_over_time(gpu_exporter_attribution_unmatched[2m]) > 0)
    for: 10m
    labels: { severity: warning }
    annotations:
      summary: The exporter at {{ $labels.instance }} cannot tell who uses its GPUs.
