# Each rule reads those before it.
name: gpu-exporter.incidents
rules:
  # 0 for each rank that has a process. Two minutes bridge scrapes that fail.
  - record: rank:gpu_running:info
    expr: 0 * max by (${rank}) (last_over_time(gpu_workload_unfinished_seconds[2m]))
  # Each rank's stall. While its scrapes fail, the rule repeats its own last result.
  - record: rank:gpu_workload_stall_seconds:last
    expr: |-
      topk by (${rank}) (1,
        max by (${rank}, held_up, suspects) (gpu_workload_stall_seconds))
      or (rank:gpu_workload_stall_seconds:last and on (${rank}) rank:gpu_running:info
        unless on (${rank}) gpu_workload_unfinished_seconds)
  # Ranks that get on with something: a checkpoint, a compile, an evaluation.
  - record: rank:gpu_working:info
    expr: |-
      0 * max by (${rank}) (
        max_over_time(gpu_workload_host_state{state=~"writing|computing"}[2m]))
      or (0 * max by (${rank}) (last_over_time(gpu_workload_since_launch_seconds[2m]) < 60)
        unless on (${rank}) rank:gpu_workload_stall_seconds:last > 60)
  # The sizes of the communicators that each running rank is in, or 0 if it is in none.
  - record: rank_communicator:gpu_communicator_ranks:running
    expr: |-
      (max by (${rank}, communicator) (last_over_time(gpu_communicator_ranks{rank!=""}[2m]))
        and on (${rank}) rank:gpu_running:info)
      or on (${rank}) rank:gpu_running:info{rank!=""}
  # The same with the ranks that have gone, which the rule takes from its own last result. They stay while their
  # communicator is in use, or with none, while their workload has ranks that wait.
  - record: rank_communicator:gpu_communicator_ranks:known
    expr: |-
      rank_communicator:gpu_communicator_ranks:running
      or on (${peers}, rank) (rank_communicator:gpu_communicator_ranks:known{communicator!=""}
        and on (${peers}) rank_communicator:gpu_communicator_ranks:running)
      or on (namespace, workload, rank) (rank_communicator:gpu_communicator_ranks:known{communicator=""}
        and on (namespace, workload) rank:gpu_workload_stall_seconds:last{held_up="ranks"})
  # The ranks that have been in a collective for long enough to raise an alert, with each of their communicators.
  - record: rank_communicator:gpu_waiting_seconds:last
    expr: |-
      0 * rank_communicator:gpu_communicator_ranks:running + on (${rank}) group_left (suspects)
      (rank:gpu_workload_stall_seconds:last{held_up="ranks"} > ${shortestWait})
  # The longest wait in each communicator, by its kernels. One with ranks that are not known may be waiting for those
  # that are in none yet. Peers with one rank twice are left out here too.
  - record: communicator_suspects:gpu_waiting_seconds:max
    expr: |-
      (max by (${peers}, suspects) (rank_communicator:gpu_waiting_seconds:last)
        or max by (namespace, workload, suspects) (
          rank_communicator:gpu_waiting_seconds:last and on (${peers})
          count by (${peers}) (rank_communicator:gpu_communicator_ranks:known)
          < max by (${peers}) (rank_communicator:gpu_communicator_ranks:known)))
      unless on (${peers})
      count by (${peers}, rank) (rank_communicator:gpu_communicator_ranks:running) > 1
  # One of those for each communicator. The choice keeps to the last, since a change of labels restarts an alert.
  - record: communicator:gpu_waiting_seconds:max
    expr: |-
      (communicator_suspects:gpu_waiting_seconds:max and communicator:gpu_waiting_seconds:max)
      or on (${peers})
      topk by (${peers}) (1, communicator_suspects:gpu_waiting_seconds:max)
  # The next call of a running rank, in each operation in which ranks that wait are ahead of it.
  - record: rank_operation:gpu_collective_sequence:missed
    expr: |-
      1 + (
        max by (${rank}, communicator, operation) (last_over_time(gpu_collective_sequence[2m]))
        < on (${peers}, operation) group_left max by (${peers}, operation) (
          last_over_time(gpu_collective_sequence[2m])
          and on (${rank}, communicator) rank_communicator:gpu_waiting_seconds:last))
      and on (${rank}) rank:gpu_running:info
  # Ranks that are in no collective while their peers are, and for how long those have waited.
  - record: rank_suspects:gpu_awaited_seconds:max
    expr: |-
      max by (${rank}, suspects) (
        (0 * rank_communicator:gpu_communicator_ranks:known
          unless on (${rank}) rank:gpu_workload_stall_seconds:last{held_up="ranks"})
        + on (${peers}) group_left (suspects) communicator:gpu_waiting_seconds:max)
  # One of those for each rank, chosen in the same way.
  - record: rank:gpu_awaited_seconds:max
    expr: |-
      (rank_suspects:gpu_awaited_seconds:max and rank:gpu_awaited_seconds:max)
      or on (${rank})
      topk by (${rank}) (1, rank_suspects:gpu_awaited_seconds:max)
  # The same with the call that the rank has missed. If it is behind in several, which comes first is not known.
  - record: rank_call:gpu_awaited_seconds:max
    expr: |-
      rank:gpu_awaited_seconds:max * on (${rank}) group_left (communicator, operation, call)
      (count_values without () ("call", rank_operation:gpu_collective_sequence:missed)
        and on (${rank})
        count by (${rank}) (rank_operation:gpu_collective_sequence:missed) == 1)
      or on (${rank}) rank:gpu_awaited_seconds:max
  # The same with what the rank does instead.
  - record: rank_state:gpu_awaited_seconds:max
    expr: |-
      label_replace(rank_call:gpu_awaited_seconds:max, "state", "gone", "", "")
        unless on (${rank}) rank:gpu_running:info
      or ignoring (state) label_replace(rank_call:gpu_awaited_seconds:max, "state", "stuck in its own kernel", "", "")
        and on (${rank}) rank:gpu_workload_stall_seconds:last > 60
      or ignoring (state) label_replace(rank_call:gpu_awaited_seconds:max, "state", "working", "", "")
        and on (${rank}) rank:gpu_working:info
      or ignoring (state) label_replace(rank_call:gpu_awaited_seconds:max, "state", "idle", "", "")

  # A critical alert comes before its warning, and takes that one's place.
  # NCCL's watchdog in PyTorch ends a job after 10 minutes. A rank that works gets an hour. The ranks of a server wait
  # in a broadcast or a receive for as long as there are no requests.
  - alert: GPUHang
    threshold: 300
    expr: |-
      max by (${rank}) (
        rank_state:gpu_awaited_seconds:max > ${threshold}
        unless (rank_state:gpu_awaited_seconds:max <= 3600 and on (${rank}) rank:gpu_working:info)
        unless rank_state:gpu_awaited_seconds:max{state=~"idle|working", operation="broadcast"}
        unless rank_state:gpu_awaited_seconds:max{state=~"idle|working", suspects=~"(?i).*(broadcast|recv).*"})
    for: 30s # when a wait ends, the pods' scrapes show that one after another
    labels: { severity: critical }
    annotations:
      # What the rank does is looked up too, so that a hang in which it dies is still the same alert.
      summary: &awaited >-
        Rank {{ $labels.rank }} of {{ $labels.workload }} in ${place} has kept the others waiting for
        {{ humanizeDuration $value }}.
        ${matchRank}
        {{- range printf "rank_state:gpu_awaited_seconds:max{%s}" $rank | query }}{{ with .Labels }} It is {{ .state }},
        and they are in {{ if .call }}{{ .operation }} {{ .call }} of communicator {{ .communicator }}
        {{- else }}{{ .suspects }}{{ end }}.{{ end }}{{ end }}
        ${lines}
  - alert: GPURanksWaiting
    threshold: 180
    expr: |-
      max by (${rank}) (rank_state:gpu_awaited_seconds:max) > ${threshold}
      unless on (${rank}) ALERTS{alertname="GPUHang", alertstate="firing"}
    for: 30s
    labels: { severity: warning }
    annotations:
      summary: *awaited
  # With no communicator, a rank that is not monitored cannot be ruled out, so the kernel must at least be NCCL's.
  - alert: GPUDeadlock
    threshold: 300
    expr: |-
      max by (namespace, workload) (
        communicator:gpu_waiting_seconds:max{communicator!=""}
        or communicator:gpu_waiting_seconds:max{communicator="", suspects=~"nccl.*"}) > ${threshold}
      unless on (namespace, workload) (
        count by (${peers}) (rank_communicator:gpu_waiting_seconds:last)
        < clamp_min(max by (${peers}) (rank_communicator:gpu_communicator_ranks:running), 2)
        and max by (${peers}) (rank_communicator:gpu_communicator_ranks:running) != 1)
      unless on (namespace, workload) rank:gpu_awaited_seconds:max
    labels: { severity: critical }
    annotations:
      # Within each lookup, $labels are those of the rank that it found.
      summary: >-
        All ranks of {{ $labels.workload }} are in collectives, for up to {{ humanizeDuration $value }}.
        {{- $job := printf "namespace=%q, workload=%q" $labels.namespace $labels.workload }}
        {{- with printf "rank_communicator:gpu_waiting_seconds:last{%s}" $job | query }}
        {{- $labels := (sortByLabel "rank" . | first).Labels }} The first is in ${place}.{{ end }}
        {{- $behind := printf "topk(3, rank_operation:gpu_collective_sequence:missed{%s})" $job | query }}
        {{- range sortByLabel "rank" $behind }}{{ $labels := .Labels }} Rank {{ $labels.rank }} in ${place}
        has not called {{ $labels.operation }} {{ printf "%.0f" .Value }}.{{ end }}
  # Only with more work queued behind, and not if the process has come out of a stall half as long.
  - alert: GPUKernelStuck
    threshold: 300
    expr: |-
      rank:gpu_workload_stall_seconds:last{held_up="launches"} > ${threshold}
      unless (rank:gpu_workload_stall_seconds:last <= 3600 and on (${rank}) rank:gpu_working:info)
      unless on (${rank}) rank:gpu_awaited_seconds:max
      unless on (${rank}) (
        rank:gpu_workload_stall_seconds:last < on (${rank})
        2 * max by (${rank}) (last_over_time(gpu_workload_longest_stall_seconds{kind=~"compute|copy"}[2m])))
    labels: { severity: critical }
    annotations:
      summary: &stalled >-
        ${ofRank}{{ $labels.workload }} in ${place} has been in {{ $labels.suspects }} for
        {{ humanizeDuration $value }}.
        ${matchRank}
        ${lines}
  # Any other stall, as of a job with no ranks.
  - alert: GPUStall
    threshold: 180
    expr: |-
      rank:gpu_workload_stall_seconds:last > ${threshold}
      unless on (${rank}) rank:gpu_awaited_seconds:max
      unless on (${rank}) ALERTS{alertname="GPUKernelStuck", alertstate="firing"}
      unless on (${rank}) (
        rank_communicator:gpu_waiting_seconds:last and on (namespace, workload)
        (rank:gpu_awaited_seconds:max or ALERTS{alertname="GPUDeadlock", alertstate="firing"}))
    labels: { severity: warning }
    annotations:
      summary: *stalled
