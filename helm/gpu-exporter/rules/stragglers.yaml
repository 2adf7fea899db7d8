# Each rule reads those before it.
name: gpu-exporter.stragglers
rules:
  # 0 for each rank, with each of its largest communicators, or with none.
  - record: rank_communicator:gpu_peers:info
    expr: |-
      0 * max by (${rank}, communicator) (
        last_over_time(gpu_communicator_ranks{rank!=""}[2m])
        == ignoring (communicator) group_left max without (communicator) (last_over_time(gpu_communicator_ranks[2m])))
      or on (${rank}) 0 * max by (${rank}) (
        last_over_time(gpu_workload_busy_seconds_total{rank!~"|other"}[2m]))
  - record: rank_communicator:gpu_busy_seconds:rate5m
    expr: |-
      rank_communicator:gpu_peers:info + on (${rank}) group_left
      sum by (${rank}) (rate(gpu_workload_busy_seconds_total[5m]))
  - record: rank_communicator:gpu_compute_seconds:rate5m
    expr: |-
      rank_communicator:gpu_peers:info + on (${rank}) group_left
      sum by (${rank}) (rate(gpu_workload_busy_seconds_total{kind="compute"}[5m]))
  # The time of the collectives themselves, if all peers have it. Otherwise that of the work which may hold them.
  - record: rank_communicator:gpu_waiting_seconds:rate5m
    expr: |-
      (rank_communicator:gpu_peers:info + on (${rank}) group_left
        sum by (${rank}) (rate(gpu_workload_collective_seconds_total[5m]))
        unless on (${peers}) (rank_communicator:gpu_peers:info
          unless on (${rank}) rate(gpu_workload_collective_seconds_total[5m])))
      or rank_communicator:gpu_peers:info + on (${rank}) group_left
      sum by (${rank}) (rate(gpu_workload_busy_seconds_total{kind=~"communication|unknown"}[5m]))
  # How much less a rank waits than the median. Peers with one rank twice are several jobs, and are not compared.
  - record: rank_communicator:gpu_waiting_gap_seconds:rate5m
    expr: |-
      quantile by (${peers}) (0.5, rank_communicator:gpu_waiting_seconds:rate5m)
      - on (${peers}) group_right rank_communicator:gpu_waiting_seconds:rate5m
      unless on (${peers})
      count by (${peers}, rank) (rank_communicator:gpu_waiting_seconds:rate5m) > 1
  # 1 if the rank computes for longer than the median by half of that gap, 2 if it has that much less work, or else 0.
  - record: rank_communicator:gpu_straggler_cause:code
    expr: |-
      1 + 0 * (
        rank_communicator:gpu_compute_seconds:rate5m
        - on (${peers}) group_left
        quantile by (${peers}) (0.5, rank_communicator:gpu_compute_seconds:rate5m)
        >= rank_communicator:gpu_waiting_gap_seconds:rate5m / 2)
      or 2 + 0 * (
        quantile by (${peers}) (0.5, rank_communicator:gpu_busy_seconds:rate5m)
        - on (${peers}) group_right rank_communicator:gpu_busy_seconds:rate5m
        >= rank_communicator:gpu_waiting_gap_seconds:rate5m / 2)
      or 0 * rank_communicator:gpu_waiting_gap_seconds:rate5m
  # The rank is itself part of the median, which n / (n - 1) makes up for. The alert's value is the cause.
  - alert: GPUStraggler
    threshold: 0.1
    expr: |-
      max by (${rank}) (
        rank_communicator:gpu_straggler_cause:code
        and rank_communicator:gpu_waiting_gap_seconds:rate5m / on (${peers}) group_left ()
        (1 - 1 / (count by (${peers}) (rank_communicator:gpu_waiting_seconds:rate5m) > 1)) >= ${threshold})
    for: 10m
    keep_firing_for: 5m
    labels: { severity: warning }
    annotations:
      summary: >-
        Rank {{ $labels.rank }} of {{ $labels.workload }} in ${place} keeps the other ranks waiting.
        {{- if eq $value 1.0 }} Its GPU is slow, or has more work.
        {{- else if eq $value 2.0 }} Its host is late.{{ end }}
