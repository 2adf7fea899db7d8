# Which rank GPUHang names. Stalls begin at 4 minutes.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
tests:
  - name: GPUHang names the rank that never arrived, and the call
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 3x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 3x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p2", rank="2"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p2", rank="2", communicator="a"}', values: 3x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p2", rank="2", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_reduce"}'
        values: 42x70
      - series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_reduce"}'
        values: 41x70
      - series: 'gpu_collective_sequence{workload="w", pod="p2", rank="2", communicator="a", operation="all_reduce"}'
        values: 44x70
      - series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="broadcast"}'
        values: 7x70
      - series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="broadcast"}'
        values: 7x70
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="idle"}', values: 1x70 }
    promql_expr_test:
      - expr: &firing count by (alertname, pod) (ALERTS{alertstate="firing"})
        eval_time: 7m
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: critical }
            exp_annotations:
              summary: >-
                Rank 1 of w in p1 has kept the others waiting for 7m 0s. It is idle, and they are in all_reduce 42 of
                communicator a.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuhang
  - name: GPUHang names the line of the rank's host, and holds when that moves
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x15 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x15 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="nccl",
          line="ddp.py:30"}
        values: _x4 0+60x11
      - series: >-
          gpu_workload_host_state{workload="w", pod="p1", rank="1", state="idle", line="ddp.py:25, in DataLoader"}
        values: 1x11 stale
      - series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="idle", line="after ddp.py:9"}'
        values: _x12 1x3
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: critical }
            exp_annotations:
              summary: >-
                Rank 1 of w in p1 has kept the others waiting for 7m 0s. It is idle, and they are in nccl. Its host is
                at ddp.py:25, in DataLoader.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuhang
      - eval_time: 12m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: critical }
            exp_annotations:
              summary: >-
                Rank 1 of w in p1 has kept the others waiting for 8m 0s. It is idle, and they are in nccl. Its host is
                after ddp.py:9.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuhang
  - name: GPUHang names the kernel if the rank is behind in several operations
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x12 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x12 }
      - series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_reduce"}'
        values: 42x12
      - series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_gather"}'
        values: 9x12
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x12 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x12 }
      - series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_reduce"}'
        values: 41x12
      - series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_gather"}'
        values: 8x12
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllGather"}
        values: _x4 0+60x8
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: critical }
            exp_annotations:
              summary: >-
                Rank 1 of w in p1 has kept the others waiting for 7m 0s. It is idle, and they are in ncclAllGather.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuhang
  - name: GPUHang, for a rank that is stuck in its own kernel, with no communicator
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclSendRecv"}'
        values: _x4 0+60x65
      - series: 'gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="thread", suspects="spin"}'
        values: _x4 0+60x65
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: critical }
            exp_annotations:
              summary: >-
                Rank 1 of w in p1 has kept the others waiting for 7m 0s. It is stuck in its own kernel, and they are in
                ncclSendRecv.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuhang
  - name: GPUHang, for a rank whose pod has died
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_reduce"}'
        values: 42x70
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x3 stale }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x3 stale }
      - series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_reduce"}'
        values: 30x3 stale
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: critical }
            exp_annotations:
              summary: >-
                Rank 1 of w in p1 has kept the others waiting for 7m 0s. It is gone, and they are in ncclAllReduce.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuhang
  - name: GPUHang, for a dead rank with no communicator, but not for one of an earlier and larger run
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x10 0+60x55
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x10 stale }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p2", rank="2"}', values: 0x3 stale }
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: GPUHang, for a rank that has not called its first collective
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: GPUHang names no rank of another job with the same name
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="y0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="y1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="y0", rank="0", communicator="y"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="y1", rank="1", communicator="y"}', values: 2x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: Only a warning if nothing tells such jobs apart
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="y0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="y1", rank="1"}', values: 0x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p0"}', value: 1 }
  - name: GPUHang names only the first rank of a chain of waits
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p2", rank="2"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="b"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p2", rank="2", communicator="b"}', values: 2x70 }
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
      - series: >-
          gpu_workload_stall_seconds{workload="w", pod="p2", rank="2", held_up="ranks", suspects="ncclAllReduce"}
        values: _x4 0+60x65
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: GPUHang holds while ranks in different kernels take turns at the longest wait
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x12 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x12 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p2", rank="2"}', values: 0x12 }
      - series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="a"}'
        values: _x8 240+60x4
      - series: 'gpu_workload_stall_seconds{workload="w", pod="p2", rank="2", held_up="ranks", suspects="b"}'
        values: _x8 241 299 361 419 481
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: A hang is one alert though its rank dies, and names nobody in another namespace
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="p0", rank="0"}', values: 0x30 }
      - series: >-
          gpu_workload_stall_seconds{namespace="a", workload="w", pod="p0", rank="0", held_up="ranks", suspects="nccl"}
        values: _x4 0+60x26
      - series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="p1", rank="1"}'
        values: 0x15 stale
      - { series: 'gpu_workload_unfinished_seconds{namespace="b", workload="w", pod="p0", rank="0"}', values: 0x30 }
      - { series: 'gpu_workload_unfinished_seconds{namespace="b", workload="w", pod="p1", rank="1"}', values: 0x30 }
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { namespace: "a", workload: "w", pod: p1, rank: "1", severity: critical }
            exp_annotations:
              summary: "Rank 1 of w in a/p1 has kept the others waiting for 16m 0s. It is gone, and they are in nccl."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuhang
