name: gpu-exporter.workloads
rules:
  - record: pod:gpu_stepping:ratio5m
    expr: avg by (${pod}) (rate(gpu_workload_inferred_step_seconds_total[5m]))
  # Steps that fill the time tell a starved loop from a server that has no requests. A failed scrape at either end of
  # its window lowers a rate for a moment.
  - alert: GPUStarved
    threshold: 0.5
    expr: |-
      sum by (${pod}) (rate(gpu_workload_idle_seconds_total{reason!="launching"}[5m]))
      / sum by (${pod}) (rate(gpu_workload_elapsed_seconds_total[5m])) > ${threshold}
      and max_over_time(pod:gpu_stepping:ratio5m[3m]) > 0.8
    for: 30m
    keep_firing_for: 5m
    labels: { severity: info }
    annotations:
      summary: >-
        The GPUs of {{ $labels.workload }} in ${place} wait for the host {{ humanizePercentage $value }} of the time.
  - alert: GPUKernelError
    expr: max by (${pod}) ${grown gpu_log_errors_total}
    labels: { severity: warning }
    annotations:
      summary: A kernel of {{ $labels.workload }} in ${place} logged an error.
  - alert: GPUValueNotFinite
    expr: max by (${pod}, name) ${grown gpu_log_nonfinite_total}
    labels: { severity: warning }
    annotations:
      summary: The value {{ $labels.name }} of {{ $labels.workload }} in ${place} was NaN or infinite.
  # It outlasts the pod. A kill is left out, since that is also how pods are stopped.
  - alert: GPUCrash
    expr: |-
      time() - max by (${rank}, cause, suspects, line) (
        last_over_time(gpu_workload_crash_timestamp_seconds{cause!="killed"}[15m])) < 900
    labels: { severity: critical }
    annotations:
      summary: >-
        ${ofRank}{{ $labels.workload }} in ${place} crashed: {{ $labels.cause }}
        {{- with $labels.suspects }}, with {{ . }} in flight{{ end }}
        {{- with $labels.line }}, launched at {{ . }}{{ end }}.
