# Deadlocks, and stalls with no rank to blame. Stalls begin at 4 minutes.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
tests:
  - name: GPUDeadlock names the ranks that differ
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks", suspects="ncclAllGather"}
        values: _x4 0+60x65
      - series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_reduce"}'
        values: 42x70
      - series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_reduce"}'
        values: 41x70
      - series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_gather"}'
        values: 5x70
      - series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_gather"}'
        values: 6x70
    promql_expr_test:
      - expr: &firing count by (alertname, pod) (ALERTS{alertstate="firing"})
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p0"}', value: 1 }
          - { labels: '{alertname="GPUStall", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPUDeadlock"}', value: 1 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUDeadlock
        exp_alerts:
          - exp_labels: { workload: "w", severity: critical }
            exp_annotations:
              summary: >-
                All ranks of w are in collectives, for up to 7m 0s. The first is in p0. Rank 0 in p0 has not called
                all_gather 6. Rank 1 in p1 has not called all_reduce 42.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpudeadlock
  - name: GPUDeadlock, in one collective
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUDeadlock
        exp_alerts:
          - exp_labels: { workload: "w", severity: critical }
            exp_annotations:
              summary: "All ranks of w are in collectives, for up to 7m 0s. The first is in p0."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpudeadlock
  - name: No deadlock while a rank of the communicator is not monitored
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 3x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 3x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p0"}', value: 1 }
          - { labels: '{alertname="GPUStall", pod="p1"}', value: 1 }
    alert_rule_test:
      - { eval_time: 30m, alertname: GPUDeadlock }
  - name: GPUKernelStuck, in a job with no ranks
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p"}', values: 0x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p", held_up="launches", suspects="one of gemm, spin",
          line="a.py:3"}
        values: _x4 0+60x65
      - { series: 'gpu_workload_host_state{workload="w", pod="p", state="waiting", line="a.py:4"}', values: 1x70 }
    promql_expr_test:
      - { expr: *firing, eval_time: 7m }
      - expr: *firing
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p"}', value: 1 }
    alert_rule_test:
      - eval_time: 10m
        alertname: GPUKernelStuck
        exp_alerts:
          - exp_labels:
              workload: "w"
              pod: "p"
              held_up: launches
              suspects: "one of gemm, spin"
              severity: critical
            exp_annotations:
              summary: >-
                w in p has been in one of gemm, spin for 6m 0s. Its work was launched at a.py:3. Its host is at a.py:4.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpukernelstuck
  - name: A persistent kernel pages nobody
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p"}', values: 0x70 }
      - series: 'gpu_workload_stall_seconds{workload="w", pod="p", held_up="thread", suspects="serve"}'
        values: _x4 0+60x65
    promql_expr_test:
      - expr: *firing
        eval_time: 68m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p"}', value: 1 }
    alert_rule_test:
      - { eval_time: 68m, alertname: GPUKernelStuck }
      - { eval_time: 7m, alertname: GPUStall }
      - eval_time: 9m
        alertname: GPUStall
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p", held_up: thread, suspects: serve, severity: warning }
            exp_annotations:
              summary: "w in p has been in serve for 5m 0s."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustall
  - name: Nor do kernels that always take minutes
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p"}', values: 0x70 }
      - series: 'gpu_workload_stall_seconds{workload="w", pod="p", held_up="launches", suspects="solve"}'
        values: _x4 0+60x65
      - { series: 'gpu_workload_longest_stall_seconds{workload="w", pod="p", kind="compute"}', values: 500x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p"}', value: 1 }
      - expr: *firing
        eval_time: 22m
        exp_samples:
          - { labels: '{alertname="GPUKernelStuck", pod="p"}', value: 1 }
  - name: A deadlock lasts through a failed scrape, beside a healthy namesake, and ends with a restart
    input_series:
      - series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="p0", rank="0"}'
        values: 0x11 stale 0x17
      - series: >-
          gpu_workload_stall_seconds{namespace="a", workload="w", pod="p0", rank="0", held_up="ranks", suspects="nccl"}
        values: _x4 0+60x7 stale 540+60x7 stale
      - { series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="p1", rank="1"}', values: 0x30 }
      - series: >-
          gpu_workload_stall_seconds{namespace="a", workload="w", pod="p1", rank="1", held_up="ranks", suspects="nccl"}
        values: _x4 0+60x16 stale
      - { series: 'gpu_workload_unfinished_seconds{namespace="b", workload="w", pod="p0", rank="0"}', values: 0x30 }
      - { series: 'gpu_workload_unfinished_seconds{namespace="b", workload="w", pod="p1", rank="1"}', values: 0x30 }
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p0"}', value: 1 }
          - { labels: '{alertname="GPUStall", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUDeadlock"}', value: 1 }
    alert_rule_test:
      - eval_time: 12m
        alertname: GPUDeadlock
        exp_alerts:
          - exp_labels: { namespace: "a", workload: "w", severity: critical }
            exp_annotations:
              summary: "All ranks of w are in collectives, for up to 8m 0s. The first is in a/p0."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpudeadlock
      - { eval_time: 21m, alertname: GPUDeadlock }
  - name: A stuck kernel lasts through a failed scrape, and ends with its pod
    input_series:
      - series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="p0", rank="0"}'
        values: 0x11 stale 0x7 stale
      - series: >-
          gpu_workload_stall_seconds{namespace="a", workload="w", pod="p0", rank="0", held_up="launches",
          suspects="spin"}
        values: _x4 0+60x7 stale 540+60x7 stale
      - { series: 'gpu_workload_unfinished_seconds{namespace="b", workload="w", pod="p0", rank="0"}', values: 0x30 }
    promql_expr_test:
      - expr: *raised
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p0"}', value: 1 }
          - { labels: '{alertname="GPUKernelStuck", pod="p0"}', value: 1 }
    alert_rule_test:
      - { eval_time: 23m, alertname: GPUKernelStuck }
