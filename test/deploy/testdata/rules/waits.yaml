# Failed scrapes, restarts, and waits that are no hang. Stalls begin at 4 minutes.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
tests:
  - name: A failed scrape changes nothing in a hang
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x11 stale 0x57 }
      - series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}'
        values: 2x11 stale 2x57
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x7 stale 540+60x57
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x13 stale 0x50 }
      - series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}'
        values: 2x13 stale 2x50
    promql_expr_test:
      - expr: &firing count by (alertname, pod) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 13m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 14m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: A failed scrape does not bring back a wait that has ended
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x12 stale 0x50 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x7 stale
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="writing"}', values: 1x10 stale }
    promql_expr_test:
      - { expr: *firing, eval_time: 12m }
      - { expr: *firing, eval_time: 13m }
      - { expr: *firing, eval_time: 14m }
  - name: A restart in new pods ends a hang
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x12 stale }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x12 stale }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x8 stale
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x3 stale }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x3 stale }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="new0", rank="0"}', values: _x14 0x50 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="new0", rank="0", communicator="b"}', values: _x15 2x50 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="new1", rank="1"}', values: _x14 0x50 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="new1", rank="1", communicator="b"}', values: _x15 2x50 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="new0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x15 0+60x50
      - { series: 'gpu_workload_host_state{workload="w", pod="new1", rank="1", state="computing"}', values: 1x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
      - { expr: *firing, eval_time: 16m }
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="new1"}', value: 1 }
  - name: A checkpoint pages nobody
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x20 stale
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="writing"}', values: 1x14 stale 1x8 }
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="idle"}', values: _x15 1 stale }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 16m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 24m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
      - { expr: *firing, eval_time: 25m }
    alert_rule_test:
      - { eval_time: 20m, alertname: GPUHang }
      - { eval_time: 25m, alertname: GPURanksWaiting }
      - eval_time: 12m
        alertname: GPURanksWaiting
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: warning }
            exp_annotations:
              summary: >-
                Rank 1 of w in p1 has kept the others waiting for 8m 0s. It is working, and they are in ncclAllReduce.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpurankswaiting
  - name: A long compile pages nobody, for an hour
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="computing"}', values: 1x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 66m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: An evaluation on one rank pages nobody
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="waiting"}', values: 1x70 }
      - { series: 'gpu_workload_since_launch_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
  - name: An idle server pages nobody, until its first rank dies
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x66 stale }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x66 stale }
      - { series: 'gpu_workload_host_state{workload="w", pod="p0", rank="0", state="idle"}', values: 1x66 stale }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks",
          suspects="ncclDevKernel_SendRecv"}
        values: _x4 0+60x70
    promql_expr_test:
      - expr: *firing
        eval_time: 66m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p0"}', value: 1 }
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p0"}', value: 1 }
  - name: Nor does one that waits in a broadcast, and polls
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - { series: 'gpu_workload_host_state{workload="w", pod="p0", rank="0", state="computing"}', values: 1x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks",
          suspects="ncclDevKernel_Generic"}
        values: _x4 0+60x65
      - series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="broadcast"}'
        values: 8x70
      - series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="broadcast"}'
        values: 9x70
    promql_expr_test:
      - expr: *firing
        eval_time: 68m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p0"}', value: 1 }
