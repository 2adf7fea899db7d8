# For the rules with values.yaml, and a threshold of 0.5 for GPUStraggler. Stalls begin at 4 minutes.
rule_files: [rules.yaml]
tests:
  - name: A hang pages sooner than its warning would come
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="p0", rank="0"}', values: 0x30 }
      - series: >-
          gpu_workload_stall_seconds{namespace="a", workload="w", pod="p0", rank="0", held_up="ranks", suspects="nccl"}
        values: _x4 0+60x26
      - { series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="p1", rank="1"}', values: 0x30 }
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
    alert_rule_test:
      - { eval_time: 5m, alertname: GPUHang }
      - eval_time: 6m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { namespace: "a", workload: "w", pod: p1, rank: "1", team: ml, severity: page }
            exp_annotations:
              summary: "Rank 1 of w in a/p1 has kept the others waiting for 2m 0s. It is idle, and they are in nccl."
              runbook_url: https://wiki.example/gpus#gpuhang
  - name: With its critical alert off, a stuck kernel stays a warning, which comes later
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="p0", rank="0"}', values: 0x30 }
      - series: >-
          gpu_workload_stall_seconds{namespace="a", workload="w", pod="p0", rank="0", held_up="launches",
          suspects="nccl"}
        values: _x4 0+60x26
    promql_expr_test:
      - expr: &firing count by (alertname, pod) (ALERTS{alertstate="firing"})
        eval_time: 14m
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p0"}', value: 1 }
      - expr: *raised
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p0"}', value: 1 }
  - name: Only a worse straggler counts
    input_series:
      - series: 'gpu_workload_busy_seconds_total{namespace="a", workload="w", pod="p0", rank="0", kind="communication"}'
        values: 0+20x30
      - series: 'gpu_workload_busy_seconds_total{namespace="a", workload="w", pod="p1", rank="1", kind="communication"}'
        values: 0+2x30
      - series: 'gpu_workload_busy_seconds_total{namespace="b", workload="w", pod="p2", rank="2", kind="communication"}'
        values: 0+50x30
      - series: 'gpu_workload_busy_seconds_total{namespace="b", workload="w", pod="p3", rank="3", kind="communication"}'
        values: 0+2x30
    promql_expr_test:
      - expr: *raised
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUStraggler", pod="p3"}', value: 1 }
