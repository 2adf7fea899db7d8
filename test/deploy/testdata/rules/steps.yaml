# GPUStepsSlower. Things change at 130 minutes.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
evaluation_interval: 2m
tests:
  - name: Steps take twice as long, through a failed scrape, and not in another namespace
    interval: 1m
    input_series:
      - series: 'gpu_workload_elapsed_seconds_total{namespace="a", workload="w", pod="p"}'
        values: 0+60x139 stale 8460+60x39
      - series: 'gpu_workload_kernel_seconds_total{namespace="a", workload="w", pod="p"}'
        values: 0+60x139 stale 8460+60x39
      - series: 'gpu_workload_inferred_steps_total{namespace="a", workload="w", pod="p"}'
        values: 0+600x130 78300+300x8 stale 81300+300x39
      - series: 'gpu_memcpy_bytes_total{namespace="a", workload="w", pod="p", direction="host_to_device"}'
        values: 0+600x130 78300+300x8 stale 81300+300x39
      - { series: 'gpu_workload_elapsed_seconds_total{namespace="b", workload="w", pod="p"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{namespace="b", workload="w", pod="p"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{namespace="b", workload="w", pod="p"}', values: 0+600x180 }
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 180m
        exp_samples:
          - { labels: '{alertname="GPUStepsSlower", pod="p"}', value: 1 }
    alert_rule_test:
      - { eval_time: 130m, alertname: GPUStepsSlower }
      - eval_time: 160m
        alertname: GPUStepsSlower
        exp_alerts:
          - exp_labels: { namespace: "a", workload: "w", pod: "p", severity: warning }
            exp_annotations:
              summary: "The steps of w in a/p take 2.0 times as long as they did."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustepsslower
  - name: A DataLoader becomes slow, outside Kubernetes
    interval: 1m
    input_series:
      - { series: 'gpu_workload_elapsed_seconds_total{workload="w", instance="host:9400"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{workload="w", instance="host:9400"}', values: 0+60x180 }
      - series: 'gpu_workload_inferred_steps_total{workload="w", instance="host:9400"}'
        values: 0+600x130 78300+300x49
      - series: 'gpu_workload_idle_seconds_total{workload="w", instance="host:9400", reason="elsewhere"}'
        values: 0x130 30+30x49
      - series: >-
          gpu_line_idle_seconds_total{workload="w", instance="host:9400", reason="elsewhere", line="a.py:3, in
          DataLoader"}
        values: 0x130 30+30x49
    alert_rule_test:
      - eval_time: 160m
        alertname: GPUStepsSlower
        exp_alerts:
          - exp_labels: { workload: "w", instance: "host:9400", severity: warning }
            exp_annotations:
              summary: "The steps of w in host:9400 take 2.0 times as long as they did."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustepsslower
  - name: A job of several pods is one alert
    interval: 1m
    input_series:
      - { series: 'gpu_workload_elapsed_seconds_total{workload="w", pod="p0", rank="0"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{workload="w", pod="p0"}', values: 0+60x180 }
      - series: 'gpu_workload_inferred_steps_total{workload="w", pod="p0", rank="0"}'
        values: 0+600x130 78300+300x49
      - { series: 'gpu_workload_elapsed_seconds_total{workload="w", pod="p1", rank="1"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{workload="w", pod="p1"}', values: 0+60x180 }
      - series: 'gpu_workload_inferred_steps_total{workload="w", pod="p1", rank="1"}'
        values: 0+600x130 78300+300x49
    promql_expr_test:
      - expr: *raised
        eval_time: 180m
        exp_samples:
          - { labels: '{alertname="GPUStepsSlower", pod="p0"}', value: 1 }
  - name: A straggler that slows its job is named in its place
    interval: 1m
    input_series:
      - { series: 'gpu_workload_elapsed_seconds_total{workload="w", pod="p0"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{workload="w", pod="p0"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{workload="w", pod="p0"}', values: 0+600x130 78300+300x49 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}'
        values: 0+1x130 161+31x49
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}'
        values: 0+1x180
    promql_expr_test:
      - expr: *raised
        eval_time: 180m
        exp_samples:
          - { labels: '{alertname="GPUStraggler", pod="p1"}', value: 1 }
  - name: Larger batches, more micro-batches and fewer requests are not slower
    interval: 1m
    input_series:
      - { series: 'gpu_workload_elapsed_seconds_total{pod="batch"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{pod="batch"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{pod="batch"}', values: 0+600x130 78300+300x49 }
      - { series: 'gpu_memcpy_bytes_total{pod="batch", direction="host_to_device"}', values: 0+600x180 }
      - { series: 'gpu_workload_elapsed_seconds_total{pod="accumulation"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{pod="accumulation"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{pod="accumulation"}', values: 0+600x130 78300+300x49 }
      - { series: 'gpu_workload_kernel_launches_total{pod="accumulation"}', values: 0+600x180 }
      - { series: 'gpu_workload_elapsed_seconds_total{pod="night"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{pod="night"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{pod="night"}', values: 0+600x130 78300+300x49 }
      - { series: 'gpu_workload_idle_seconds_total{pod="night", reason="elsewhere"}', values: 0x130 30+30x49 }
    promql_expr_test:
      - { expr: *raised, eval_time: 180m }
    alert_rule_test:
      - { eval_time: 160m, alertname: GPUStepsSlower }
  - name: Nor is another run with the same name, a young job, a slow five minutes, or a hang
    interval: 1m
    input_series:
      - { series: 'gpu_workload_elapsed_seconds_total{pod="exporter restarts"}', values: 0+60x130 60+60x49 }
      - { series: 'gpu_workload_kernel_seconds_total{pod="exporter restarts"}', values: 0+60x130 60+60x49 }
      - { series: 'gpu_workload_inferred_steps_total{pod="exporter restarts"}', values: 0+600x130 300+300x49 }
      - { series: 'gpu_workload_kernel_launches_total{pod="exporter restarts"}', values: 0+600x130 300+300x49 }
      - { series: 'gpu_workload_elapsed_seconds_total{pod="process restarts"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{pod="process restarts"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{pod="process restarts"}', values: 0+600x130 78300+300x49 }
      - { series: 'gpu_workload_processes{pod="process restarts", timers="capturing"}', values: 1x129 0 1x49 }
      - { series: 'gpu_workload_elapsed_seconds_total{pod="young"}', values: _x80 0+60x100 }
      - { series: 'gpu_workload_kernel_seconds_total{pod="young"}', values: _x80 0+60x100 }
      - { series: 'gpu_workload_inferred_steps_total{pod="young"}', values: _x80 0+600x50 30300+300x49 }
      - { series: 'gpu_workload_elapsed_seconds_total{pod="blip"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{pod="blip"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{pod="blip"}', values: 0+600x130 78100+100x4 79100+600x44 }
      - { series: 'gpu_workload_elapsed_seconds_total{pod="hang"}', values: 0+60x180 }
      - { series: 'gpu_workload_kernel_seconds_total{pod="hang"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{pod="hang"}', values: 0+600x130 78000x49 }
    promql_expr_test:
      - { expr: *raised, eval_time: 180m }
  - name: Under graphs, a larger batch runs a larger graph
    interval: 1m
    input_series:
      - { series: 'gpu_graph_launches_total{pod="p", graph="graph 1"}', values: 0+3000x130 390300+300x49 }
      - { series: 'gpu_graph_seconds_total{pod="p", graph="graph 1"}', values: 0+30x130 3903+3x49 }
      - { series: 'gpu_graph_launches_total{pod="p", graph="graph 2"}', values: 0+600x130 79100+1100x49 }
      - { series: 'gpu_graph_seconds_total{pod="p", graph="graph 2"}', values: 0+30x130 3955+55x49 }
      - { series: 'gpu_workload_elapsed_seconds_total{pod="p"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{pod="p"}', values: 0+3600x130 469400+1400x49 }
      - { series: 'gpu_graph_launches_total{pod="new graph", graph="graph 1"}', values: 0+3000x130 390000x49 }
      - { series: 'gpu_graph_seconds_total{pod="new graph", graph="graph 1"}', values: 0+50x130 6500x49 }
      - { series: 'gpu_graph_launches_total{pod="new graph", graph="graph 2"}', values: _x130 0+600x50 }
      - { series: 'gpu_graph_seconds_total{pod="new graph", graph="graph 2"}', values: _x130 0+50x50 }
      - { series: 'gpu_workload_elapsed_seconds_total{pod="new graph"}', values: 0+60x180 }
      - { series: 'gpu_workload_inferred_steps_total{pod="new graph"}', values: 0+3000x130 390600+600x49 }
    promql_expr_test:
      - { expr: *raised, eval_time: 180m }
  - name: The same graphs take longer in one replica, and launches with no time hide nothing
    interval: 1m
    input_series:
      - { series: 'gpu_graph_launches_total{workload="w", pod="bad", graph="graph 1"}', values: 0+600x180 }
      - { series: 'gpu_graph_seconds_total{workload="w", pod="bad", graph="graph 1"}', values: 0+50x180 }
      - { series: 'gpu_graph_untimed_launches_total{workload="w", pod="bad", graph="graph 1"}', values: _x130 0+400x50 }
      - { series: 'gpu_graph_launches_total{workload="w", pod="good", graph="graph 1"}', values: 0+600x180 }
      - { series: 'gpu_graph_seconds_total{workload="w", pod="good", graph="graph 1"}', values: 0+50x180 }
    alert_rule_test:
      - eval_time: 160m
        alertname: GPUStepsSlower
        exp_alerts:
          - exp_labels: { workload: "w", pod: bad, severity: warning }
            exp_annotations:
              summary: "The steps of w in bad take 3.0 times as long as they did."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustepsslower
