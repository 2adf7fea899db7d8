# GPUStraggler.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
tests:
  - name: GPUStraggler, of two ranks, with a slow GPU
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="compute"}', values: 0+40x30 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}'
        values: 0+9x30
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="compute"}', values: 0+47x30 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}'
        values: 0+2x30
    promql_expr_test:
      - expr: &firing count by (alertname, pod) (ALERTS{alertstate="firing"})
        eval_time: 9m
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: warning }
            exp_annotations:
              summary: "Rank 1 of w in p1 keeps the other ranks waiting. Its GPU is slow, or has more work."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustraggler
  - name: GPUStraggler, of four, with a late host
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="compute"}', values: 0+30x30 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}'
        values: 0+29x30
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="compute"}', values: 0+30x30 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}'
        values: 0+28x30
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="compute"}', values: 0+30x30 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="communication"}'
        values: 0+5x30
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p3", rank="3", kind="compute"}', values: 0+30x30 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p3", rank="3", kind="communication"}'
        values: 0+30x30
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { workload: "w", pod: p2, rank: "2", severity: warning }
            exp_annotations:
              summary: "Rank 2 of w in p2 keeps the other ranks waiting. Its host is late."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustraggler
  - name: GPUStraggler, with its collectives in graphs
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="unknown"}', values: 0+58x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="unknown"}', values: 0+35x30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: warning }
            exp_annotations:
              summary: "Rank 1 of w in p1 keeps the other ranks waiting. Its host is late."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustraggler
  - name: GPUStraggler, within graphs, by the time of the collectives
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="unknown"}', values: 0+58x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="unknown"}', values: 0+58x30 }
      - { series: 'gpu_workload_collective_seconds_total{workload="w", pod="p0", rank="0"}', values: 0+20x30 }
      - { series: 'gpu_workload_collective_seconds_total{workload="w", pod="p1", rank="1"}', values: 0+3x30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { workload: "w", pod: p1, rank: "1", severity: warning }
            exp_annotations:
              summary: "Rank 1 of w in p1 keeps the other ranks waiting."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustraggler
  - name: No straggler with no real difference, or by a time that only some ranks have
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="compute"}', values: 0+40x30 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}'
        values: 0+15x30
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="compute"}', values: 0+43x30 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}'
        values: 0+12x30
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="compute"}', values: 0+39x30 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="communication"}'
        values: 0+16x30
      - { series: 'gpu_workload_collective_seconds_total{workload="w", pod="p0", rank="0"}', values: 0+15x30 }
      - { series: 'gpu_workload_collective_seconds_total{workload="w", pod="p1", rank="1"}', values: 0+1x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m }
  - name: No straggler for one checkpoint, a restart or a failed scrape
    input_series:
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}'
        values: 0+10x10 100x3 110+10x15
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}'
        values: 0+10x10 100x2 340+10x16
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="communication"}'
        values: 0+10x10 100x2 340+10x4 stale 0+10x10
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 29m
    alert_rule_test:
      - { eval_time: 20m, alertname: GPUStraggler }
  - name: GPUStraggler, in one of two jobs with one name
    input_series:
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="x0", rank="0", kind="communication"}'
        values: 0+30x30
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="x1", rank="1", kind="communication"}'
        values: 0+30x30
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="y0", rank="0", kind="communication"}'
        values: 0+12x30
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="y1", rank="1", kind="communication"}'
        values: 0+2x30
      - { series: 'gpu_communicator_ranks{workload="w", pod="x0", rank="0", communicator="x"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="x1", rank="1", communicator="x"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="y0", rank="0", communicator="y"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="y1", rank="1", communicator="y"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="y0", rank="0", communicator="same size"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="y1", rank="1", communicator="same size"}', values: 2x70 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { workload: "w", pod: y1, rank: "1", severity: warning }
            exp_annotations:
              summary: "Rank 1 of w in y1 keeps the other ranks waiting. Its host is late."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustraggler
  - name: No straggler if nothing tells such jobs apart
    input_series:
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="x0", rank="0", kind="communication"}'
        values: 0+30x30
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="x1", rank="1", kind="communication"}'
        values: 0+30x30
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="y0", rank="0", kind="communication"}'
        values: 0+12x30
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="y1", rank="1", kind="communication"}'
        values: 0+2x30
    promql_expr_test:
      - { expr: *firing, eval_time: 20m }
  - name: No straggler by a small communicator within the job
    input_series:
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}'
        values: 0+20x30
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="all"}', values: 3x70 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}'
        values: 0+12x30
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="all"}', values: 3x70 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="communication"}'
        values: 0+12x30
      - { series: 'gpu_communicator_ranks{workload="w", pod="p2", rank="2", communicator="all"}', values: 3x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="pair"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="pair"}', values: 2x70 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m }
  - name: A straggler lasts through failed scrapes, and has a healthy namesake in another namespace
    input_series:
      - series: 'gpu_workload_busy_seconds_total{namespace="a", workload="w", pod="p0", rank="0", kind="communication"}'
        values: 0+30x6 stale 240+30x22
      - series: 'gpu_workload_busy_seconds_total{namespace="a", workload="w", pod="p1", rank="1", kind="communication"}'
        values: 0+2x15 stale 34+2x13
      - series: 'gpu_workload_busy_seconds_total{namespace="b", workload="w", pod="p0", rank="0", kind="communication"}'
        values: 0+2x30
      - series: 'gpu_workload_busy_seconds_total{namespace="b", workload="w", pod="p1", rank="1", kind="communication"}'
        values: 0+2x30
    promql_expr_test:
      - expr: *raised
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUStraggler", pod="p1"}', value: 1 }
    alert_rule_test:
      - eval_time: 16m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { namespace: "a", workload: "w", pod: p1, rank: "1", severity: warning }
            exp_annotations:
              summary: "Rank 1 of w in a/p1 keeps the other ranks waiting. Its host is late."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustraggler
