# Each pod is held against its own past, so a replica cannot hide among others, and a shared name mixes nothing up.
name: gpu-exporter.steps
interval: 2m # the medians read hours of samples
rules:
  - record: pod:gpu_work_seconds:rate5m
    expr: |-
      sum by (${pod}) (rate(gpu_workload_kernel_seconds_total[5m]) or rate(gpu_graph_seconds_total[5m]))
  - record: pod:gpu_steps:rate5m
    expr: sum by (${pod}) (rate(gpu_workload_inferred_steps_total[5m])) > 0
  # A step's time. A host that is elsewhere may be waiting for a request, so that counts only in a DataLoader.
  - record: pod:gpu_step_seconds:mean5m
    expr: |-
      (sum by (${pod}) (
        rate(gpu_workload_elapsed_seconds_total[5m])
        or -rate(gpu_workload_idle_seconds_total{reason="elsewhere"}[5m])
        or rate(gpu_line_idle_seconds_total{reason="elsewhere", line=~".*DataLoader.*"}[5m])) > 0.1)
      / pod:gpu_steps:rate5m
  # What a step is given to do. A larger batch has more bytes of input, and a longer step of another kind more launches.
  - record: pod_measure:gpu_step_size:mean5m
    expr: |-
      sum by (${pod}, measure) (
        label_replace(rate(gpu_memcpy_bytes_total{direction="host_to_device"}[5m]), "measure", "bytes", "", "")
        or label_replace(rate(gpu_workload_kernel_launches_total[5m]), "measure", "launches", "", ""))
      / ignoring (measure) group_left pod:gpu_steps:rate5m
  # The graphs that have 1% of a pod's work or more.
  - record: pod_graph:gpu_graph_seconds:rate5m
    expr: |-
      sum by (${pod}, graph) (rate(gpu_graph_seconds_total{graph!="other"}[5m]))
      > ignoring (graph) group_left 0.01 * pod:gpu_work_seconds:rate5m
  - record: pod_graph:gpu_graph_seconds:mean5m
    expr: |-
      pod_graph:gpu_graph_seconds:rate5m / (sum by (${pod}, graph) (
        rate(gpu_graph_launches_total[5m])
        or -label_replace(rate(gpu_graph_untimed_launches_total[5m]), "untimed", "true", "", "")) > 0)
  # The time that a graph's launches would have taken at its usual speed.
  - record: pod_graph:gpu_graph_usual_seconds:rate5m
    expr: |-
      pod_graph:gpu_graph_seconds:rate5m / pod_graph:gpu_graph_seconds:mean5m
      * quantile_over_time(0.5, pod_graph:gpu_graph_seconds:mean5m[3h] offset 30m)
  # A graph has fixed shapes, so a larger batch runs another graph. Those that have a past must be half of the work.
  - record: pod:gpu_graph_slowdown:ratio
    expr: |-
      (sum by (${pod}) (pod_graph:gpu_graph_seconds:rate5m and pod_graph:gpu_graph_usual_seconds:rate5m)
        > clamp_min(pod:gpu_work_seconds:rate5m / 2, 0.1))
      / sum by (${pod}) (pod_graph:gpu_graph_usual_seconds:rate5m)
  - record: pod:gpu_step_slowdown:ratio
    expr: |-
      pod:gpu_step_seconds:mean5m / quantile_over_time(0.5, pod:gpu_step_seconds:mean5m[3h] offset 30m)
      unless on (${pod}) pod_measure:gpu_step_size:mean5m
        > 1.2 * quantile_over_time(0.5, pod_measure:gpu_step_size:mean5m[3h] offset 30m)
      unless sum by (${pod}) (pod_graph:gpu_graph_seconds:rate5m) > pod:gpu_work_seconds:rate5m / 2

  # After two hours with the same processes, most of a median's samples are theirs, and not those of an earlier run.
  # Ranks keep in step, so the pod of rank 0 speaks for its job. A straggler is the better answer, where there is one.
  - alert: GPUStepsSlower
    threshold: 1.5
    expr: |-
      (pod:gpu_graph_slowdown:ratio or pod:gpu_step_slowdown:ratio) > ${threshold}
      and last_over_time(pod:gpu_work_seconds:rate5m[10m] offset 2h)
      unless on (${pod}) changes(gpu_workload_processes{timers="capturing"}[2h]) > 0
      unless on (${pod}) resets(gpu_workload_kernel_launches_total[2h]) > 0
      unless on (${pod}) (
        last_over_time(gpu_workload_elapsed_seconds_total[5m])
        unless on (${pod}) last_over_time(gpu_workload_elapsed_seconds_total{rank=~"|0"}[5m]))
      unless on (namespace, workload) ALERTS{alertname="GPUStraggler"}
    for: 15m
    keep_firing_for: 5m
    labels: { severity: warning }
    annotations:
      summary: >-
        The steps of {{ $labels.workload }} in ${place} take {{ printf "%.1f" $value }} times as long as they did.
