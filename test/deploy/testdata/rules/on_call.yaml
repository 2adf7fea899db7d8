# Twelve things that whoever is on call wants, across all rules.
rule_files: [../../../../helm/gpu-exporter/rules.yaml]
tests:
  - name: The driver does not load after a reboot (8 GPUs gone)
    input_series:
      - { series: 'gpu_device_up{instance="n1", pod="a", gpu="0", uuid="u0"}', values: 1x30 stale }
      - { series: 'gpu_exporter_driver_up{instance="n1", pod="a"}', values: 1x30 _x4 0x120 }
      - { series: 'up{job="gpu-exporter/gpu-exporter", instance="n1", pod="a"}', values: 1x30 0x3 1x120 }
    promql_expr_test:
      # How many times each alert has been raised so far.
      - expr: &raised >-
          sum by (alertname, instance, pod) (1 + changes(ALERTS_FOR_STATE[1d]) and ignoring (alertstate)
          count_over_time(ALERTS{alertstate="firing"}[1d]))
        eval_time: 120m
        exp_samples:
          - { labels: '{alertname="GPUDriverDown", instance="n1"}', value: 1 }
  - name: A node comes back with 1 of its 2 GPUs
    input_series:
      - { series: 'gpu_device_up{instance="n1", gpu="0", uuid="u0"}', values: 1x30 stale _x3 1x120 }
      - { series: 'gpu_device_up{instance="n1", gpu="1", uuid="u1"}', values: 1x20 0x9 stale }
      - { series: 'gpu_exporter_driver_up{instance="n1"}', values: 1x160 }
    promql_expr_test:
      - expr: *raised
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="GPUCountFell", instance="n1"}', value: 1 }
  # Each is raised once, when it is first seen.
  - name: One failed scrape does not raise a 3 hour old XID, error and NaN again
    input_series:
      - { series: 'gpu_device_xid_code_errors_total{instance="n1", gpu="0", xid="31"}', values: 1x180 stale 1x60 }
      - { series: 'gpu_log_errors_total{namespace="a", workload="w"}', values: 5x180 stale 5x60 }
      - { series: 'gpu_log_nonfinite_total{namespace="a", workload="w", name="loss"}', values: 1x180 stale 1x60 }
    promql_expr_test:
      - expr: *raised
        eval_time: 195m
        exp_samples:
          - { labels: '{alertname="GPUXID", instance="n1"}', value: 1 }
          - { labels: '{alertname="GPUKernelError"}', value: 1 }
          - { labels: '{alertname="GPUValueNotFinite"}', value: 1 }
      - expr: &firing count by (alertname, pod) (ALERTS{alertstate="firing"})
        eval_time: 191m
  - name: Two healthy jobs share an app label (4 ranks and 1 rank)
    input_series:
      - series: >-
          gpu_workload_busy_seconds_total{namespace="a", workload="kuberay", pod="x-0", kind="compute", rank="0"}
        values: 0+48x40
      - series: >-
          gpu_workload_busy_seconds_total{namespace="a", workload="kuberay", pod="x-0", kind="compute", rank="1"}
        values: 0+48x40
      - series: >-
          gpu_workload_busy_seconds_total{namespace="a", workload="kuberay", pod="x-0", kind="compute", rank="2"}
        values: 0+48x40
      - series: >-
          gpu_workload_busy_seconds_total{namespace="a", workload="kuberay", pod="x-0", kind="compute", rank="3"}
        values: 0+48x40
      - series: >-
          gpu_workload_busy_seconds_total{namespace="a", workload="kuberay", pod="y-0", kind="compute", rank="0"}
        values: 0+48x40
    promql_expr_test:
      - { expr: *raised, eval_time: 30m }
  # It is a straggler because the other waits for it.
  - name: Of two ranks, one computes 45% longer
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", kind="compute", rank="0"}', values: 0+40x40 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", kind="communication", rank="0"}'
        values: 0+19x40
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", kind="compute", rank="1"}', values: 0+58x40 }
      - series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", kind="communication", rank="1"}'
        values: 0+1x40
    promql_expr_test:
      - expr: *raised
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUStraggler", pod="p1"}', value: 1 }
  - name: Decoding under CUDA graphs becomes three times slower
    input_series:
      - { series: 'gpu_graph_launches_total{workload="vllm", graph="g"}', values: 0+6000x400 2402000+2000x100 }
      - { series: 'gpu_graph_seconds_total{workload="vllm", graph="g"}', values: 0+55x501 }
      - { series: 'gpu_graph_unsplit_seconds_total{workload="vllm"}', values: 0+55x501 }
    promql_expr_test:
      - expr: *raised
        eval_time: 460m
        exp_samples:
          - { labels: '{alertname="GPUStepsSlower"}', value: 1 }
  - name: Under graphs, a kernel with 0.2% of the GPU time doubles
    input_series:
      - { series: 'gpu_graph_unsplit_seconds_total{workload="vllm"}', values: 0+55x501 }
      - { series: 'gpu_kernel_launches_total{workload="vllm", kernel="argmax"}', values: 0+6000x501 }
      - { series: 'gpu_kernel_seconds_total{workload="vllm", kernel="argmax"}', values: 0+0.05x400 20.1+0.1x100 }
    promql_expr_test:
      - { expr: *raised, eval_time: 460m }
  - name: The morning's larger batches (same launches, twice the work)
    input_series:
      - { series: 'gpu_kernel_launches_total{workload="vllm", kernel="flash_fwd"}', values: 0+6000x501 }
      - { series: 'gpu_kernel_seconds_total{workload="vllm", kernel="flash_fwd"}', values: 0+10x400 4020+20x100 }
    promql_expr_test:
      - { expr: *raised, eval_time: 460m }
  # A kernel's time alone would look like the larger batches above, so this has steps.
  - name: One replica of four is 2.5 times slower
    input_series:
      - { series: 'gpu_workload_elapsed_seconds_total{workload="vllm", pod="good-x3"}', values: 0+180x200 }
      - series: 'gpu_workload_idle_seconds_total{workload="vllm", pod="good-x3", reason="elsewhere"}'
        values: 0+120x200
      - { series: 'gpu_workload_kernel_seconds_total{workload="vllm", pod="good-x3"}', values: 0+60x200 }
      - { series: 'gpu_workload_inferred_steps_total{workload="vllm", pod="good-x3"}', values: 0+18000x200 }
      - { series: 'gpu_workload_elapsed_seconds_total{workload="vllm", pod="bad"}', values: 0+60x200 }
      - series: 'gpu_workload_idle_seconds_total{workload="vllm", pod="bad", reason="elsewhere"}'
        values: 0+40x130 5210+10x69
      - { series: 'gpu_workload_kernel_seconds_total{workload="vllm", pod="bad"}', values: 0+20x130 2650+50x69 }
      - { series: 'gpu_workload_inferred_steps_total{workload="vllm", pod="bad"}', values: 0+6000x200 }
    promql_expr_test:
      - expr: *raised
        eval_time: 190m
        exp_samples:
          - { labels: '{alertname="GPUStepsSlower", pod="bad"}', value: 1 }
  - name: A job hangs in a collective for two hours (GPU at 100%, no kernel ends)
    input_series:
      - series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="p", rank="0"}'
        values: 0x60 60+60x139
      - series: >-
          gpu_workload_stall_seconds{namespace="a", workload="w", pod="p", rank="0", held_up="ranks", suspects="nccl"}
        values: _x61 60+60x139
      - { series: 'gpu_workload_unfinished_seconds{namespace="a", workload="w", pod="q", rank="1"}', values: 0x200 }
      - series: >-
          gpu_workload_busy_seconds_total{namespace="a", workload="w", pod="p", kind="compute", rank="0", uuid="u"}
        values: 0+50x60 3000x140
      - { series: 'gpu_workload_processes{namespace="a", workload="w", pod="p", timers="capturing"}', values: 1x200 }
      - { series: 'gpu_device_utilization_ratio{uuid="u"}', values: 1x200 }
      - { series: 'gpu_device_allocation_info{uuid="u", namespace="a", pod="p"}', values: 1x200 }
    promql_expr_test:
      - expr: *raised
        eval_time: 180m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="q"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="q"}', value: 1 }
      - expr: *firing
        eval_time: 180m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="q"}', value: 1 }
  # The exporter gives each code its class of health.
  - name: XID 119 (GSP hang) is more severe than a tenant's bad pointer, XID 31
    input_series:
      - { series: 'gpu_device_xid_code_errors_total{gpu="0", xid="119"}', values: _x20 1x30 }
      - { series: 'gpu_device_health{gpu="0"}', values: 0x19 30x30 }
      - { series: 'gpu_device_health_problem{gpu="0", problem="xid_119"}', values: _x20 30x30 }
      - { series: 'gpu_device_xid_code_errors_total{gpu="1", xid="31"}', values: _x20 1x30 }
      - { series: 'gpu_device_health{gpu="1"}', values: 0x50 }
    promql_expr_test:
      - expr: count by (alertname, gpu, severity) (ALERTS{alertstate="firing"})
        eval_time: 22m
        exp_samples:
          - { labels: '{alertname="GPUUnhealthy", gpu="0", severity="critical"}', value: 1 }
          - { labels: '{alertname="GPUXID", gpu="1", severity="info"}', value: 1 }
  - name: NVLink and PCIe errors climb, and the link falls to x1
    input_series:
      - { series: 'gpu_device_nvlink_errors_total{gpu="0", type="recovery"}', values: 0+1000x60 }
      - { series: 'gpu_device_pcie_errors_total{gpu="0", type="replay"}', values: 0+1000x60 }
      - { series: 'gpu_device_pcie_link_lanes{gpu="0"}', values: 16x10 1x50 }
    promql_expr_test:
      - expr: count by (alertname, link) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples:
          - { labels: '{alertname="GPULinkErrors", link="NVLink"}', value: 1 }
          - { labels: '{alertname="GPULinkErrors", link="PCIe"}', value: 1 }
