# Errors, NaNs, starved GPUs and crashes. The cases of GPUKernelError also stand for the piece `grown`.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
tests:
  - name: An error is raised for ten minutes, in its own namespace
    input_series:
      - series: 'gpu_log_errors_total{namespace="a", workload="w", pod="p", instance="10.0.0.1:9402"}'
        values: 0x20 1x40
      - { series: 'gpu_log_errors_total{namespace="b", workload="w", pod="p", instance="10.0.0.2:9402"}', values: 0x60 }
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="GPUKernelError", instance="10.0.0.1:9402", pod="p"}', value: 1 }
    alert_rule_test:
      - { eval_time: 20m, alertname: GPUKernelError }
      - eval_time: 22m
        alertname: GPUKernelError
        exp_alerts:
          - exp_labels: { namespace: "a", workload: "w", pod: "p", instance: "10.0.0.1:9402", severity: warning }
            exp_annotations:
              summary: "A kernel of w in a/p logged an error."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpukernelerror
      - { eval_time: 32m, alertname: GPUKernelError }
  - name: An error is raised once, however its series shows it
    input_series:
      - { series: 'gpu_log_errors_total{instance="new series"}', values: _x40 1x40 }
      - { series: 'process_start_time_seconds{instance="new series"}', values: 0x80 }
      - { series: 'gpu_exporter_build_info{instance="new series"}', values: 1x80 }
      - { series: 'gpu_log_errors_total{instance="short job"}', values: _x40 1 stale }
      - { series: 'process_start_time_seconds{instance="short job"}', values: _x40 2390 stale }
      - { series: 'gpu_exporter_build_info{instance="short job"}', values: _x40 1 stale }
      - { series: 'gpu_log_errors_total{instance="in a gap"}', values: 0x20 stale _x20 1x38 }
      - { series: 'gpu_log_errors_total{instance="failed scrape after"}', values: _x40 1 1 stale 1x36 }
      - { series: 'gpu_log_errors_total{instance="failed scrapes before"}', values: 0x20 stale 0 stale 1x56 }
    promql_expr_test:
      - expr: *raised
        eval_time: 80m
        exp_samples:
          - { labels: '{alertname="GPUKernelError", instance="new series"}', value: 1 }
          - { labels: '{alertname="GPUKernelError", instance="short job"}', value: 1 }
          - { labels: '{alertname="GPUKernelError", instance="in a gap"}', value: 1 }
          - { labels: '{alertname="GPUKernelError", instance="failed scrape after"}', value: 1 }
          - { labels: '{alertname="GPUKernelError", instance="failed scrapes before"}', value: 1 }
  - name: Old errors are not raised by a gap of any length, a restart or a new Prometheus
    input_series:
      - { series: 'gpu_log_errors_total{instance="new Prometheus"}', values: 5x120 }
      - { series: 'process_start_time_seconds{instance="new Prometheus"}', values: -3600x120 }
      - { series: 'gpu_exporter_build_info{instance="new Prometheus"}', values: 1x120 }
      - { series: 'gpu_log_errors_total{instance="one scrape"}', values: 5x20 stale 5x99 }
      - { series: 'process_start_time_seconds{instance="one scrape"}', values: -3600x20 stale -3600x99 }
      - { series: 'gpu_exporter_build_info{instance="one scrape"}', values: 1x20 stale 1x99 }
      - { series: 'gpu_log_errors_total{instance="half an hour"}', values: 5x20 stale _x30 5x69 }
      - { series: 'process_start_time_seconds{instance="half an hour"}', values: -3600x20 stale _x30 -3600x69 }
      - { series: 'gpu_exporter_build_info{instance="half an hour"}', values: 1x20 stale _x30 1x69 }
      - { series: 'gpu_log_errors_total{instance="over an hour"}', values: 5x10 stale _x80 5x29 }
      - { series: 'process_start_time_seconds{instance="over an hour"}', values: -3600x10 stale _x80 -3600x29 }
      - { series: 'gpu_exporter_build_info{instance="over an hour"}', values: 1x10 stale _x80 1x29 }
      - { series: 'gpu_log_errors_total{instance="restart"}', values: 5x20 stale 0x99 }
      - { series: 'process_start_time_seconds{instance="restart"}', values: -3600x20 stale 1300x99 }
      - { series: 'gpu_exporter_build_info{instance="restart"}', values: 1x20 stale 1x99 }
    promql_expr_test:
      - { expr: *raised, eval_time: 120m }
  - name: A NaN is raised once, and not again after a failed scrape
    input_series:
      - series: 'gpu_log_nonfinite_total{namespace="a", workload="w", pod="p", name="residual"}'
        values: _x5 1x20 stale 1x20
      - { series: 'gpu_log_nonfinite_total{namespace="a", workload="w", pod="p", name="other"}', values: 0x46 }
      - { series: 'gpu_log_nonfinite_total{namespace="b", workload="w", pod="p", name="residual"}', values: 0x46 }
    promql_expr_test:
      - expr: *raised
        eval_time: 46m
        exp_samples:
          - { labels: '{alertname="GPUValueNotFinite", pod="p"}', value: 1 }
    alert_rule_test:
      - eval_time: 6m
        alertname: GPUValueNotFinite
        exp_alerts:
          - exp_labels: { namespace: "a", workload: "w", pod: "p", name: residual, severity: warning }
            exp_annotations:
              summary: "The value residual of w in a/p was NaN or infinite."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuvaluenotfinite
      - { eval_time: 37m, alertname: GPUValueNotFinite }
  - name: A starved loop, but not a server with few requests or a host that launches all the time
    input_series:
      - { series: 'gpu_workload_elapsed_seconds_total{workload="starved", pod="p"}', values: 0+60x45 }
      - { series: 'gpu_workload_idle_seconds_total{workload="starved", pod="p", reason="elsewhere"}', values: 0+39x45 }
      - series: 'gpu_workload_idle_seconds_total{workload="starved", pod="p", reason="synchronising"}'
        values: 0+6x45
      - { series: 'gpu_workload_inferred_step_seconds_total{workload="starved", pod="p"}', values: 0+60x45 }
      - { series: 'gpu_workload_elapsed_seconds_total{workload="few requests", pod="p"}', values: 0+60x45 }
      - series: 'gpu_workload_idle_seconds_total{workload="few requests", pod="p", reason="elsewhere"}'
        values: 0+54x45
      - { series: 'gpu_workload_inferred_step_seconds_total{workload="few requests", pod="p"}', values: 0+6x45 }
      - { series: 'gpu_workload_elapsed_seconds_total{workload="eager", pod="p"}', values: 0+60x45 }
      - { series: 'gpu_workload_idle_seconds_total{workload="eager", pod="p", reason="launching"}', values: 0+48x45 }
      - { series: 'gpu_workload_inferred_step_seconds_total{workload="eager", pod="p"}', values: 0+60x45 }
    alert_rule_test:
      - { eval_time: 25m, alertname: GPUStarved }
      - eval_time: 40m
        alertname: GPUStarved
        exp_alerts:
          - exp_labels: { workload: starved, pod: "p", severity: info }
            exp_annotations:
              summary: "The GPUs of starved in p wait for the host 75% of the time."
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustarved
  - name: A failed scrape and a restart do not put GPUStarved off, and a namesake does not thin it out
    input_series:
      - series: 'gpu_workload_elapsed_seconds_total{namespace="a", workload="w", pod="p"}'
        values: 0+60x15 stale 1020+60x3 60+60x25
      - series: 'gpu_workload_idle_seconds_total{namespace="a", workload="w", pod="p", reason="elsewhere"}'
        values: 0+45x15 stale 765+45x3 45+45x25
      - series: 'gpu_workload_inferred_step_seconds_total{namespace="a", workload="w", pod="p"}'
        values: 0+60x15 stale 1020+60x3 60+60x25
      - { series: 'gpu_workload_elapsed_seconds_total{namespace="a", workload="w", pod="fed"}', values: 0+480x45 }
      - { series: 'gpu_workload_inferred_step_seconds_total{namespace="a", workload="w", pod="fed"}', values: 0+60x45 }
    promql_expr_test:
      - expr: *raised
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="GPUStarved", pod="p"}', value: 1 }
  - name: GPUCrash outlasts the pod, and a kill raises nothing
    input_series:
      - series: >-
          gpu_workload_crash_timestamp_seconds{workload="w", pod="p1", rank="1", cause="illegal_address",
          suspects="scatter", line="a.py:3, in Block"}
        values: _x5 290 stale
      - series: 'gpu_workload_crash_timestamp_seconds{workload="w", pod="p0", rank="0", cause="killed"}'
        values: _x5 295x30
    promql_expr_test:
      - expr: &firing count by (alertname, pod) (ALERTS{alertstate="firing"})
        eval_time: 4m
      - expr: *firing
        eval_time: 19m
        exp_samples:
          - { labels: '{alertname="GPUCrash", pod="p1"}', value: 1 }
      - { expr: *firing, eval_time: 21m }
    alert_rule_test:
      - eval_time: 6m
        alertname: GPUCrash
        exp_alerts:
          - exp_labels:
              workload: "w"
              pod: p1
              rank: "1"
              cause: illegal_address
              suspects: scatter
              line: "a.py:3, in Block"
              severity: critical
            exp_annotations:
              summary: >-
                Rank 1 of w in p1 crashed: illegal_address, with scatter in flight, launched at a.py:3, in Block.
              runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpucrash
      - { eval_time: 21m, alertname: GPUCrash }
  - name: A failed scrape does not bring back an old crash
    input_series:
      - series: 'gpu_workload_crash_timestamp_seconds{workload="w", pod="p0", rank="0", cause="out_of_memory"}'
        values: _x5 290x30 stale 290x20
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="GPUCrash", pod="p0"}', value: 1 }
      - { expr: *firing, eval_time: 36m }
      - { expr: *firing, eval_time: 37m }
