rule_files: [../helm/gpu-exporter/rules.yaml]
tests:
  - name: GPUKernelSlower
    input_series:
      - { series: 'gpu_kernel_launches_total{workload="w", kernel="slower"}', values: 0+600x150 }
      - { series: 'gpu_kernel_launches_total{workload="w", kernel="steady"}', values: 0+600x150 }
      - { series: 'gpu_kernel_launches_total{workload="w", kernel="minor"}', values: 0+600x150 }
      - { series: 'gpu_kernel_seconds_total{workload="w", kernel="slower"}', values: 0+10x100 1020+20x49 }
      - { series: 'gpu_kernel_seconds_total{workload="w", kernel="steady"}', values: 0+10x150 }
      - { series: 'gpu_kernel_seconds_total{workload="w", kernel="minor"}', values: 0+0.01x100 1.1+0.1x49 }
    alert_rule_test:
      - { eval_time: 100m, alertname: GPUKernelSlower }
      - eval_time: 130m
        alertname: GPUKernelSlower
        exp_alerts:
          - exp_labels: { workload: "w", kernel: "slower", severity: "warning" }
            exp_annotations:
              summary: "slower in w takes half as long again as it did."
              action: "Look for throttling, a GPU that is now shared, or larger inputs."
  - name: Launches with no time do not lower a mean
    input_series:
      - { series: 'gpu_kernel_launches_total{kernel="whole"}', values: 0+60x20 }
      - { series: 'gpu_kernel_launches_total{kernel="killed"}', values: 0+120x20 }
      - { series: 'gpu_kernel_untimed_launches_total{kernel="killed"}', values: 0+60x20 }
      - { series: 'gpu_kernel_seconds_total{kernel="whole"}', values: 0+30x20 }
      - { series: 'gpu_kernel_seconds_total{kernel="killed"}', values: 0+30x20 }
    promql_expr_test:
      - expr: round(workload_kernel:gpu_kernel_mean_seconds:rate10m, 0.25)
        eval_time: 20m
        exp_samples:
          - { labels: '{kernel="whole"}', value: 0.5 }
          - { labels: '{kernel="killed"}', value: 0.5 }
  - name: GPUKernelError
    input_series:
      - { series: 'gpu_log_errors_total{workload="w"}', values: 0x20 1x40 }
      - { series: 'gpu_log_errors_total{workload="new"}', values: _x40 1x20 }
    alert_rule_test:
      - { eval_time: 15m, alertname: GPUKernelError }
      - eval_time: 22m
        alertname: GPUKernelError
        exp_alerts:
          - exp_labels: { workload: "w", severity: "warning" }
            exp_annotations:
              summary: "A kernel in w logged an error."
              action: "Read the line in the gpu-exporter container's log, or on the kernel's span."
      - eval_time: 41m
        alertname: GPUKernelError
        exp_alerts:
          - exp_labels: { workload: "new", severity: "warning" }
            exp_annotations:
              summary: "A kernel in new logged an error."
              action: "Read the line in the gpu-exporter container's log, or on the kernel's span."
      - { eval_time: 60m, alertname: GPUKernelError }
  - name: GPUValueNotFinite
    input_series:
      - { series: 'gpu_log_nonfinite_total{workload="w", name="residual"}', values: _x5 1x30 }
      - { series: 'gpu_log_nonfinite_total{workload="w", name="other"}', values: 0x35 }
    alert_rule_test:
      - eval_time: 6m
        alertname: GPUValueNotFinite
        exp_alerts:
          - exp_labels: { workload: "w", name: "residual", severity: "warning" }
            exp_annotations:
              summary: "residual in w was NaN or infinite."
              action: "Stop the job, and go back to a checkpoint from before it."
      - { eval_time: 30m, alertname: GPUValueNotFinite }
  - name: GPUStraggler, of two ranks, with a slow GPU
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="compute"}', values: 0+40x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}', values: 0+9x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="compute"}', values: 0+47x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}', values: 0+2x30 }
    promql_expr_test:
      - { expr: &firing 'count by (alertname, pod) (ALERTS{alertstate="firing"})', eval_time: 9m }
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p1", rank: "1", severity: "warning" }
            exp_annotations:
              summary: "The other ranks of w wait a tenth of the time or more for rank 1, in p1. Its GPU is slow, or has more work."
              action: &straggler "For a GPU, look for throttling and at the rank's share of the data. For a host, at its data loading and its CPU."
  - name: GPUStraggler, of four, with a late host
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="compute"}', values: 0+30x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}', values: 0+29x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="compute"}', values: 0+30x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}', values: 0+28x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="compute"}', values: 0+30x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="communication"}', values: 0+5x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p3", rank="3", kind="compute"}', values: 0+30x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p3", rank="3", kind="communication"}', values: 0+30x30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p2", rank: "2", severity: "warning" }
            exp_annotations:
              summary: "The other ranks of w wait a tenth of the time or more for rank 2, in p2. Its host is late."
              action: *straggler
  - name: GPUStraggler, with its collectives in graphs
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="unknown"}', values: 0+58x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="unknown"}', values: 0+35x30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUStraggler
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p1", rank: "1", severity: "warning" }
            exp_annotations:
              summary: "The other ranks of w wait a tenth of the time or more for rank 1, in p1. Its host is late."
              action: *straggler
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
          - exp_labels: { workload: "w", pod: "p1", rank: "1", severity: "warning" }
            exp_annotations:
              summary: "The other ranks of w wait a tenth of the time or more for rank 1, in p1."
              action: *straggler
  - name: No straggler with no real difference, or by a time that only some ranks have
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="compute"}', values: 0+40x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}', values: 0+15x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="compute"}', values: 0+43x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}', values: 0+12x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="compute"}', values: 0+39x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="communication"}', values: 0+16x30 }
      - { series: 'gpu_workload_collective_seconds_total{workload="w", pod="p0", rank="0"}', values: 0+15x30 }
      - { series: 'gpu_workload_collective_seconds_total{workload="w", pod="p1", rank="1"}', values: 0+1x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m }
  - name: No straggler for one checkpoint, a restart or a failed scrape
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}', values: 0+10x10 100x3 110+10x15 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}', values: 0+10x10 100x2 340+10x16 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="communication"}', values: 0+10x10 100x2 340+10x4 stale 0+10x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 15m }
      - { expr: *firing, eval_time: 20m }
      - { expr: *firing, eval_time: 25m }
      - { expr: *firing, eval_time: 29m }
  - name: GPUStraggler, in one of two jobs with one name
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="x0", rank="0", kind="communication"}', values: 0+30x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="x1", rank="1", kind="communication"}', values: 0+30x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="y0", rank="0", kind="communication"}', values: 0+12x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="y1", rank="1", kind="communication"}', values: 0+2x30 }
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
          - exp_labels: { workload: "w", pod: "y1", rank: "1", severity: "warning" }
            exp_annotations:
              summary: "The other ranks of w wait a tenth of the time or more for rank 1, in y1. Its host is late."
              action: *straggler
  - name: No straggler if nothing tells such jobs apart
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="x0", rank="0", kind="communication"}', values: 0+30x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="x1", rank="1", kind="communication"}', values: 0+30x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="y0", rank="0", kind="communication"}', values: 0+12x30 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="y1", rank="1", kind="communication"}', values: 0+2x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m }
  - name: No straggler by a small communicator within the job
    input_series:
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p0", rank="0", kind="communication"}', values: 0+20x30 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="all"}', values: 3x70 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p1", rank="1", kind="communication"}', values: 0+12x30 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="all"}', values: 3x70 }
      - { series: 'gpu_workload_busy_seconds_total{workload="w", pod="p2", rank="2", kind="communication"}', values: 0+12x30 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p2", rank="2", communicator="all"}', values: 3x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="pair"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="pair"}', values: 2x70 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m }
  # From here on, stalls begin at 4 minutes.
  - name: GPUHang names the rank that never arrived, and the call
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 3x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 3x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p2", rank="2"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p2", rank="2", communicator="a"}', values: 3x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p2", rank="2", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_reduce"}', values: 42x70 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_reduce"}', values: 41x70 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p2", rank="2", communicator="a", operation="all_reduce"}', values: 44x70 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="broadcast"}', values: 7x70 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="broadcast"}', values: 7x70 }
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="idle"}', values: 1x70 }
    promql_expr_test:
      - { expr: *firing, eval_time: 7m }
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p1", rank: "1", state: "idle", suspects: "ncclAllReduce", communicator: "a", operation: "all_reduce", call: "42", severity: "critical" }
            exp_annotations:
              summary: "Rank 1 of w, in p1, is idle. Others have waited for it for 7m 0s, in all_reduce 42 of communicator a."
              action: &hang "Look at that rank before a watchdog ends the job: its log, its gpu-exporter container's log, and its stacks, as with `py-spy dump`. A rank that is gone has no process, or has not been scraped for 2 minutes."
  - name: GPUHang names the line of the rank's host, and holds when that moves
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x15 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x15 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="nccl", line="ddp.py:30"}', values: _x4 0+60x11 }
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="idle", line="ddp.py:25, in DataLoader"}', values: 1x11 stale }
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="idle", line="after ddp.py:9"}', values: _x12 1x3 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p1", rank: "1", state: "idle", suspects: "nccl", severity: "critical" }
            exp_annotations:
              summary: "Rank 1 of w, in p1, is idle. Others have waited for it for 7m 0s, in nccl. Its host is at ddp.py:25, in DataLoader."
              action: *hang
      - eval_time: 12m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p1", rank: "1", state: "idle", suspects: "nccl", severity: "critical" }
            exp_annotations:
              summary: "Rank 1 of w, in p1, is idle. Others have waited for it for 8m 0s, in nccl. Its host is after ddp.py:9."
              action: *hang
  - name: GPUHang names the kernel if the rank is behind in several operations
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x12 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x12 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_reduce"}', values: 42x12 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_gather"}', values: 9x12 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x12 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x12 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_reduce"}', values: 41x12 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_gather"}', values: 8x12 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllGather"}', values: _x4 0+60x8 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p1", rank: "1", state: "idle", suspects: "ncclAllGather", severity: "critical" }
            exp_annotations:
              summary: "Rank 1 of w, in p1, is idle. Others have waited for it for 7m 0s, in ncclAllGather."
              action: *hang
  - name: GPUHang, for a rank that is stuck in its own kernel, with no communicator
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclSendRecv"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="thread", suspects="spin"}', values: _x4 0+60x65 }
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p1", rank: "1", state: "stuck in its own kernel", suspects: "ncclSendRecv", severity: "critical" }
            exp_annotations:
              summary: "Rank 1 of w, in p1, is stuck in its own kernel. Others have waited for it for 7m 0s, in ncclSendRecv."
              action: *hang
  # The last sequence number that was scraped is not the last that it called.
  - name: GPUHang, for a rank whose pod has died
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_reduce"}', values: 42x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x3 stale }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x3 stale }
      - { series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_reduce"}', values: 30x3 stale }
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUHang
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p1", rank: "1", state: "gone", suspects: "ncclAllReduce", severity: "critical" }
            exp_annotations:
              summary: "Rank 1 of w, in p1, is gone. Others have waited for it for 7m 0s, in ncclAllReduce."
              action: *hang
  - name: GPUHang, for a dead rank with no communicator, but not for one of an earlier and larger run
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x10 0+60x55 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x10 stale }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p2", rank="2"}', values: 0x3 stale }
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: GPUHang, for a rank that has not called its first collective
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: GPUHang names no rank of another job with the same name
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="y0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="y1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="y0", rank="0", communicator="y"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="y1", rank="1", communicator="y"}', values: 2x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: Only a warning if nothing tells such jobs apart
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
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
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p2", rank="2", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: GPUHang holds while ranks in different kernels take turns at the longest wait
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x12 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x12 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p2", rank="2"}', values: 0x12 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="a"}', values: _x8 240+60x4 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p2", rank="2", held_up="ranks", suspects="b"}', values: _x8 241 299 361 419 481 }
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: A failed scrape changes nothing in a hang
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x11 stale 0x57 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x11 stale 2x57 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x7 stale 540+60x57 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x13 stale 0x50 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x13 stale 2x50 }
    promql_expr_test:
      - expr: &states 'count by (alertname, pod, state) (ALERTS{alertstate="firing"})'
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1", state="idle"}', value: 1 }
          - { labels: '{alertname="GPURanksWaiting", pod="p1", state="idle"}', value: 1 }
      - expr: *states
        eval_time: 13m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1", state="idle"}', value: 1 }
          - { labels: '{alertname="GPURanksWaiting", pod="p1", state="idle"}', value: 1 }
      - expr: *states
        eval_time: 14m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1", state="idle"}', value: 1 }
          - { labels: '{alertname="GPURanksWaiting", pod="p1", state="idle"}', value: 1 }
      - expr: *states
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="GPUHang", pod="p1", state="idle"}', value: 1 }
          - { labels: '{alertname="GPURanksWaiting", pod="p1", state="idle"}', value: 1 }
  - name: A failed scrape does not bring back a wait that has ended
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x12 stale 0x50 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x7 stale }
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="writing"}', values: 1x10 stale }
    promql_expr_test:
      - { expr: *firing, eval_time: 12m }
      - { expr: *firing, eval_time: 13m }
      - { expr: *firing, eval_time: 14m }
  - name: A restart in new pods ends a hang
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x12 stale }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x12 stale }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x8 stale }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x3 stale }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x3 stale }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="new0", rank="0"}', values: _x14 0x50 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="new0", rank="0", communicator="b"}', values: _x15 2x50 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="new1", rank="1"}', values: _x14 0x50 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="new1", rank="1", communicator="b"}', values: _x15 2x50 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="new0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x15 0+60x50 }
      - { series: 'gpu_workload_host_state{workload="w", pod="new1", rank="1", state="computing"}', values: 1x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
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
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x20 stale }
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
  - name: A long compile pages nobody, for an hour
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_host_state{workload="w", pod="p1", rank="1", state="computing"}', values: 1x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 60m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
      - expr: *firing
        eval_time: 66m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p1"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p1"}', value: 1 }
  - name: An evaluation on one rank pages nobody
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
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
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks", suspects="ncclDevKernel_SendRecv"}', values: _x4 0+60x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 66m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p0"}', value: 1 }
      - expr: *firing
        eval_time: 70m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p0"}', value: 1 }
          - { labels: '{alertname="GPUHang", pod="p0"}', value: 1 }
  - name: Nor does one that waits in a broadcast, and polls
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - { series: 'gpu_workload_host_state{workload="w", pod="p0", rank="0", state="computing"}', values: 1x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks", suspects="ncclDevKernel_Generic"}', values: _x4 0+60x65 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="broadcast"}', values: 8x70 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="broadcast"}', values: 9x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 68m
        exp_samples:
          - { labels: '{alertname="GPURanksWaiting", pod="p0"}', value: 1 }
  - name: GPUDeadlock names the ranks that differ
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 2x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 2x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks", suspects="ncclAllGather"}', values: _x4 0+60x65 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_reduce"}', values: 42x70 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_reduce"}', values: 41x70 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p0", rank="0", communicator="a", operation="all_gather"}', values: 5x70 }
      - { series: 'gpu_collective_sequence{workload="w", pod="p1", rank="1", communicator="a", operation="all_gather"}', values: 6x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p0"}', value: 1 }
          - { labels: '{alertname="GPUStall", pod="p1"}', value: 1 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUDeadlock
        exp_alerts:
          - exp_labels: { workload: "w", severity: "critical" }
            exp_annotations:
              summary: "All ranks of w are in collectives, for up to 7m 0s. Rank 0, in p0, has not called all_gather 6. Rank 1, in p1, has not called all_reduce 42."
              action: &deadlock "If ranks are named, they call different collectives. If none is, look at the network, and at NCCL's log."
  - name: GPUDeadlock, in one collective
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
    alert_rule_test:
      - eval_time: 11m
        alertname: GPUDeadlock
        exp_alerts:
          - exp_labels: { workload: "w", severity: "critical" }
            exp_annotations:
              summary: "All ranks of w are in collectives, for up to 7m 0s."
              action: *deadlock
  - name: No deadlock while a rank of the communicator is not monitored
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p0", rank="0"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p0", rank="0", communicator="a"}', values: 3x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p0", rank="0", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p1", rank="1"}', values: 0x70 }
      - { series: 'gpu_communicator_ranks{workload="w", pod="p1", rank="1", communicator="a"}', values: 3x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p1", rank="1", held_up="ranks", suspects="ncclAllReduce"}', values: _x4 0+60x65 }
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p0"}', value: 1 }
          - { labels: '{alertname="GPUStall", pod="p1"}', value: 1 }
  - name: GPUKernelStuck, in a job with no ranks
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p"}', values: 0x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p", held_up="launches", suspects="one of gemm, spin", line="a.py:3"}', values: _x4 0+60x65 }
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
          - exp_labels: { workload: "w", pod: "p", held_up: "launches", suspects: "one of gemm, spin", severity: "critical" }
            exp_annotations:
              summary: "w, in p, has been in one of gemm, spin for 6m 0s. Its work was launched at a.py:3. Its host is at a.py:4."
              action: "Restart the job. If several kernels are named, `gpu-exporter run --blame` finds the one."
  - name: A persistent kernel pages nobody
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p"}', values: 0x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p", held_up="thread", suspects="serve"}', values: _x4 0+60x65 }
    promql_expr_test:
      - expr: *firing
        eval_time: 68m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p"}', value: 1 }
  - name: Nor do kernels that always take minutes
    input_series:
      - { series: 'gpu_workload_unfinished_seconds{workload="w", pod="p"}', values: 0x70 }
      - { series: 'gpu_workload_stall_seconds{workload="w", pod="p", held_up="launches", suspects="solve"}', values: _x4 0+60x65 }
      - { series: 'gpu_workload_longest_stall_seconds{workload="w", pod="p", kind="compute"}', values: 500x70 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p"}', value: 1 }
      - expr: *firing
        eval_time: 22m
        exp_samples:
          - { labels: '{alertname="GPUStall", pod="p"}', value: 1 }
          - { labels: '{alertname="GPUKernelStuck", pod="p"}', value: 1 }
  - name: GPUCrash outlasts the pod, and a kill raises nothing
    input_series:
      - { series: 'gpu_workload_crash_timestamp_seconds{workload="w", pod="p1", rank="1", cause="illegal_address", suspects="scatter", line="a.py:3, in Block"}', values: _x5 290 stale }
      - { series: 'gpu_workload_crash_timestamp_seconds{workload="w", pod="p0", rank="0", cause="killed"}', values: _x5 295x30 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m }
      - expr: *firing
        eval_time: 19m
        exp_samples:
          - { labels: '{alertname="GPUCrash", pod="p1"}', value: 1 }
      - { expr: *firing, eval_time: 21m }
    alert_rule_test:
      - eval_time: 6m
        alertname: GPUCrash
        exp_alerts:
          - exp_labels: { workload: "w", pod: "p1", rank: "1", cause: "illegal_address", suspects: "scatter", line: "a.py:3, in Block", severity: "critical" }
            exp_annotations:
              summary: "Rank 1 of w, in p1, crashed: illegal_address, with scatter in flight, launched at a.py:3, in Block."
              action: "The gpu-exporter container's log has the memory as it stood. For the cause hardware, drain the node."
  - name: A failed scrape does not bring back an old crash
    input_series:
      - { series: 'gpu_workload_crash_timestamp_seconds{workload="w", pod="p0", rank="0", cause="out_of_memory"}', values: _x5 290x30 stale 290x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - { labels: '{alertname="GPUCrash", pod="p0"}', value: 1 }
      - { expr: *firing, eval_time: 36m }
      - { expr: *firing, eval_time: 37m }
  - name: GPULost
    input_series:
      - { series: 'gpu_device_up{gpu="0", instance="n"}', values: 1x5 0x5 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GPULost }
      - eval_time: 9m
        alertname: GPULost
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", severity: "critical" }
            exp_annotations:
              summary: "GPU 0 on n does not answer."
              action: "Drain the node, look for XIDs in dmesg, and reset the GPU or reboot."
  - name: GPUDriverDown
    input_series:
      # a never had a driver, b loses it in a reboot on a host that hides its bus, and cpu has no GPU.
      - { series: 'gpu_device_up{gpu="0", instance="a", uuid="unknown"}', values: 0x120 }
      - { series: 'gpu_exporter_driver_up{instance="a"}', values: 0x120 }
      - { series: 'gpu_device_up{gpu="0", instance="b", uuid="u"}', values: 1x30 stale }
      - { series: 'gpu_exporter_driver_up{instance="b"}', values: 1x30 stale _x20 0x70 }
      - { series: 'gpu_exporter_driver_up{instance="cpu"}', values: 0x120 }
    promql_expr_test:
      - expr: &byNode count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 120m
        exp_samples:
          - { labels: '{alertname="GPUDriverDown", instance="a"}', value: 1 }
          - { labels: '{alertname="GPUDriverDown", instance="b"}', value: 1 }
    alert_rule_test:
      - eval_time: 10m
        alertname: GPUDriverDown
        exp_alerts:
          - exp_labels: { instance: "a", severity: "critical" }
            exp_annotations:
              summary: "a has GPUs, but their driver does not answer."
              action: "Run `nvidia-smi` on the node. If that works, the exporter's container was not given the driver. If not, read dmesg, and reboot."
  - name: GPUCountFell
    input_series:
      # a comes back with one of its two GPUs, b with none, and c with its own.
      - { series: 'gpu_device_up{gpu="0", instance="a"}', values: 1x30 stale _x9 1x80 }
      - { series: 'gpu_device_up{gpu="1", instance="a"}', values: 1x30 stale }
      - { series: 'gpu_exporter_driver_up{instance="a"}', values: 1x30 stale _x9 1x80 }
      - { series: 'gpu_device_up{gpu="0", instance="b"}', values: 1x30 stale }
      - { series: 'gpu_exporter_driver_up{instance="b"}', values: 1x30 stale _x30 1x60 }
      - { series: 'gpu_device_up{gpu="0", instance="c"}', values: 1x30 stale _x11 1x80 }
      - { series: 'gpu_exporter_driver_up{instance="c"}', values: 1x30 stale _x9 0 1x80 }
    promql_expr_test:
      - { expr: *byNode, eval_time: 40m }
      - expr: *byNode
        eval_time: 120m
        exp_samples:
          - { labels: '{alertname="GPUCountFell", instance="a"}', value: 1 }
          - { labels: '{alertname="GPUCountFell", instance="b"}', value: 1 }
    alert_rule_test:
      - eval_time: 50m
        alertname: GPUCountFell
        exp_alerts:
          - exp_labels: { instance: "a", severity: "critical" }
            exp_annotations:
              summary: "a has 1 fewer GPUs than it had within the last day."
              action: "Drain the node, and look for the GPU with `lspci`. If a power cycle does not bring it back, have it replaced."
  - name: GPUUnhealthy and GPUDegraded
    input_series:
      - { series: 'gpu_device_health_problem{gpu="0", instance="n", problem="xid_119"}', values: 30x20 }
      - { series: 'gpu_device_health_problem{gpu="1", instance="n", problem="sram_errors"}', values: 50x20 }
      - { series: 'gpu_device_health_problem{gpu="2", instance="n", problem="pcie_narrow"}', values: 10x20 }
      - { series: 'gpu_device_health_problem{gpu="3", instance="n", problem="lost"}', values: 40x20 }
      - { series: 'gpu_device_health_problem{gpu="4", instance="n", problem="xid_94"}', values: 20x20 }
      - { series: 'gpu_device_health_problem{gpu="5", instance="n", problem="fabric_not_ready"}', values: _x19 30 }
    alert_rule_test:
      - eval_time: 20m
        alertname: GPUUnhealthy
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", problem: "xid_119", severity: "critical" }
            exp_annotations:
              summary: "GPU 0 on n is out of service: xid_119."
              action: "Drain the node, and reset the GPU. `gpu-exporter check --health` says more."
          - exp_labels: { gpu: "1", instance: "n", problem: "sram_errors", severity: "critical" }
            exp_annotations:
              summary: "GPU 1 on n is out of service: sram_errors."
              action: "Drain the node, and have the GPU replaced. `gpu-exporter check --health` says more."
      - eval_time: 20m
        alertname: GPUDegraded
        exp_alerts:
          - exp_labels: { gpu: "2", instance: "n", problem: "pcie_narrow", severity: "warning" }
            exp_annotations:
              summary: "GPU 2 on n works below its best: pcie_narrow."
              action: "Have it looked at when it is free. `gpu-exporter check --health` says more."
  - name: GPUXID
    input_series:
      - { series: 'gpu_device_xid_code_errors_total{gpu="0", instance="n", xid="79"}', values: _x5 1x30 2x5 }
    alert_rule_test:
      - eval_time: 6m
        alertname: GPUXID
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", xid: "79", severity: "warning" }
            exp_annotations:
              summary: "GPU 0 on n reported XID 79."
              action: "XIDs 13, 31, 43, 45 and 69 come from a program, and other jobs need do nothing. The exporter's log names the process, and says what any other code means."
      - { eval_time: 30m, alertname: GPUXID }
      - eval_time: 38m
        alertname: GPUXID
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", xid: "79", severity: "warning" }
            exp_annotations:
              summary: "GPU 0 on n reported XID 79."
              action: "XIDs 13, 31, 43, 45 and 69 come from a program, and other jobs need do nothing. The exporter's log names the process, and says what any other code means."
  - name: GPUUncorrectedECC
    input_series:
      - { series: 'gpu_device_ecc_errors_total{gpu="0", instance="n", type="uncorrected"}', values: 0x5 1x5 }
      - { series: 'gpu_device_ecc_errors_total{gpu="0", instance="n", type="corrected"}', values: 9x10 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GPUUncorrectedECC }
      - eval_time: 8m
        alertname: GPUUncorrectedECC
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", type: "uncorrected", severity: "critical" }
            exp_annotations:
              summary: "GPU 0 on n had a memory error that ECC could not correct."
              action: "Drain the node and reset the GPU."
  - name: GPURemapPending
    input_series:
      - { series: 'gpu_device_remap_pending{gpu="0", instance="n"}', values: 0x5 1x5 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GPURemapPending }
      - eval_time: 8m
        alertname: GPURemapPending
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", severity: "warning" }
            exp_annotations:
              summary: "GPU 0 on n has bad memory that is still in use."
              action: "Reset the GPU when it is free."
  - name: GPURemapFailed
    input_series:
      - { series: 'gpu_device_remap_failed{gpu="0", instance="n"}', values: 0x5 1x5 }
    alert_rule_test:
      - { eval_time: 4m, alertname: GPURemapFailed }
      - eval_time: 8m
        alertname: GPURemapFailed
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", severity: "critical" }
            exp_annotations:
              summary: "GPU 0 on n could not remap a bad row."
              action: "Take the GPU out of service and have it replaced."
  - name: GPUThrottled
    input_series:
      - { series: 'gpu_device_throttled{gpu="0", instance="n", reason="thermal"}', values: 0x10 1x20 }
      - { series: 'gpu_device_throttled{gpu="0", instance="n", reason="power"}', values: 1x30 }
    alert_rule_test:
      - { eval_time: 9m, alertname: GPUThrottled }
      - eval_time: 25m
        alertname: GPUThrottled
        exp_alerts:
          - exp_labels: { gpu: "0", instance: "n", reason: "thermal", severity: "warning" }
            exp_annotations:
              summary: "GPU 0 on n is being slowed down: thermal."
              action: "Check its cooling and its power supply."
  - name: GPUAllocatedButIdle
    input_series:
      - { series: 'gpu_device_allocation_info{uuid="old", pod="old"}', values: 1x70 }
      - { series: 'gpu_device_allocation_info{uuid="mig", pod="mig"}', values: 1x70 }
      - { series: 'gpu_device_allocation_info{uuid="busy", pod="busy"}', values: 1x70 }
      - { series: 'gpu_device_utilization_ratio{uuid="old"}', values: 0x70 }
      - { series: 'gpu_device_graphics_active_ratio{uuid="mig"}', values: 0x70 }
      - { series: 'gpu_device_utilization_ratio{uuid="busy"}', values: 0.5x70 }
    alert_rule_test:
      - { eval_time: 30m, alertname: GPUAllocatedButIdle }
      - eval_time: 65m
        alertname: GPUAllocatedButIdle
        exp_alerts:
          - exp_labels: { uuid: "old", pod: "old", severity: "info" }
            exp_annotations:
              summary: "old has held an idle GPU for an hour."
              action: "Ask its owner to release the GPU."
          - exp_labels: { uuid: "mig", pod: "mig", severity: "info" }
            exp_annotations:
              summary: "mig has held an idle GPU for an hour."
              action: "Ask its owner to release the GPU."
  - name: GPUExporterDown
    input_series:
      - { series: 'up{job="m/gpu-exporter-sidecars", instance="n"}', values: 1x5 0x10 }
      - { series: 'up{job="other"}', values: 0x15 }
    alert_rule_test:
      - { eval_time: 7m, alertname: GPUExporterDown }
      - eval_time: 13m
        alertname: GPUExporterDown
        exp_alerts:
          - exp_labels: { job: "m/gpu-exporter-sidecars", instance: "n", severity: "warning" }
            exp_annotations:
              summary: "gpu-exporter at n cannot be scraped."
              action: "Read its log, which says if its port is taken. A NetworkPolicy, a mesh or the monitor's sample limit may also be in the way."
  - name: GPURecordsDropped
    input_series:
      - { series: 'gpu_exporter_records_dropped_total{instance="n", reason="ring_full"}', values: 0x15 1x5 }
    alert_rule_test:
      - { eval_time: 14m, alertname: GPURecordsDropped }
      - eval_time: 18m
        alertname: GPURecordsDropped
        exp_alerts:
          - exp_labels: { instance: "n", reason: "ring_full", severity: "warning" }
            exp_annotations:
              summary: "Records are being lost at n: ring_full."
              action: "For ring_full, log less, raise GPULOG_RING, or give the sidecar more CPU. For budget, enlarge the volume."
  - name: GPUExporterShedding
    input_series:
      - { series: 'gpu_exporter_memory_shed_total{instance="n", use="attributes"}', values: 0+1x30 }
      - { series: 'gpu_exporter_memory_shed_total{instance="n", use="probes"}', values: 0x5 9x25 }
      - { series: 'gpu_exporter_memory_shed_total{instance="n", use="intervals"}', values: 0+1x30 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GPUExporterShedding }
      - eval_time: 25m
        alertname: GPUExporterShedding
        exp_alerts:
          - exp_labels: { instance: "n", use: "attributes", severity: "info" }
            exp_annotations:
              summary: "gpu-exporter at n is leaving out attributes to stay within its memory."
              action: "Totals are still right. To keep the detail, raise the container's memory limit."
  - name: GPURecordingStopped
    input_series:
      - { series: 'gpu_exporter_recording_up{instance="n"}', values: 1x5 0x15 }
    alert_rule_test:
      - { eval_time: 5m, alertname: GPURecordingStopped }
      - eval_time: 8m
        alertname: GPURecordingStopped
        exp_alerts:
          - exp_labels: { instance: "n", severity: "warning" }
            exp_annotations:
              summary: "The recording at n is not being written."
              action: "The exporter's log says why. Look for a full disk, or a file system that hangs."
  - name: GPUKernelsNotTimed
    input_series:
      - { series: 'gpu_workload_processes{workload="w", timers="unavailable"}', values: 1x15 }
      - { series: 'gpu_workload_processes{workload="w", timers="paused"}', values: 1x15 }
    alert_rule_test:
      - { eval_time: 5m, alertname: GPUKernelsNotTimed }
      - eval_time: 12m
        alertname: GPUKernelsNotTimed
        exp_alerts:
          - exp_labels: { workload: "w", timers: "unavailable", severity: "info" }
            exp_annotations:
              summary: "The kernels of w are not being timed."
              action: "The workload's own log says why. Most often its image has no CUPTI."
  - name: GPUAttributionFailing
    input_series:
      - { series: 'gpu_exporter_attribution_up{instance="n"}', values: 1x5 0x15 }
    alert_rule_test:
      - { eval_time: 10m, alertname: GPUAttributionFailing }
      - eval_time: 18m
        alertname: GPUAttributionFailing
        exp_alerts:
          - exp_labels: { instance: "n", severity: "warning" }
            exp_annotations:
              summary: "gpu-exporter at n cannot tell who uses its GPUs."
              action: "Run `gpu-exporter check -k` in its pod. DRA needs node.dra, and MIG needs node.mig."
  - name: GPUStarved
    input_series:
      - { series: 'gpu_workload_elapsed_seconds_total{workload="starved", pod="p"}', values: 0+60x45 }
      - { series: 'gpu_workload_idle_seconds_total{workload="starved", pod="p", reason="elsewhere"}', values: 0+39x45 }
      - { series: 'gpu_workload_idle_seconds_total{workload="starved", pod="p", reason="synchronising"}', values: 0+6x45 }
      - { series: 'gpu_workload_inferred_step_seconds_total{workload="starved", pod="p"}', values: 0+60x45 }
      - { series: 'gpu_workload_elapsed_seconds_total{workload="few requests", pod="p"}', values: 0+60x45 }
      - { series: 'gpu_workload_idle_seconds_total{workload="few requests", pod="p", reason="elsewhere"}', values: 0+54x45 }
      - { series: 'gpu_workload_inferred_step_seconds_total{workload="few requests", pod="p"}', values: 0+6x45 }
      - { series: 'gpu_workload_elapsed_seconds_total{workload="eager", pod="p"}', values: 0+60x45 }
      - { series: 'gpu_workload_idle_seconds_total{workload="eager", pod="p", reason="launching"}', values: 0+48x45 }
      - { series: 'gpu_workload_inferred_step_seconds_total{workload="eager", pod="p"}', values: 0+60x45 }
    alert_rule_test:
      - { eval_time: 25m, alertname: GPUStarved }
      - eval_time: 40m
        alertname: GPUStarved
        exp_alerts:
          - exp_labels: { workload: "starved", pod: "p", severity: "info" }
            exp_annotations:
              summary: "The GPUs of starved in p wait for the host 75% of the time."
              action: "The dashboard's idle time by line, or `gpu-exporter top`, says where the host is. Most often it loads data."
