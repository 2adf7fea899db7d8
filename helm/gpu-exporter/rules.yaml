# increase() cannot see a series that is born above zero, so alerts on a single event also ask
# whether the series is new.
groups:
  - name: gpu-exporter.recordings
    rules:
      - record: workload_kernel:gpu_kernel_seconds:rate10m
        expr: sum by (namespace, workload, kernel) (rate(gpu_kernel_seconds_total[10m]))
      - record: workload_kernel:gpu_kernel_mean_seconds:rate10m
        expr: >-
          workload_kernel:gpu_kernel_seconds:rate10m
          / ((sum by (namespace, workload, kernel) (rate(gpu_kernel_launches_total[10m]))
          - sum by (namespace, workload, kernel) (rate(gpu_kernel_untimed_launches_total[10m]))
          or sum by (namespace, workload, kernel) (rate(gpu_kernel_launches_total[10m]))) > 0)
      - record: uuid:gpu_device_busy:ratio
        expr: max by (uuid) (gpu_device_utilization_ratio) or max by (uuid) (gpu_device_graphics_active_ratio)

  - name: gpu-exporter.workloads
    rules:
      - alert: GPUKernelSlower
        expr: >-
          workload_kernel:gpu_kernel_mean_seconds:rate10m{kernel!="other"}
          > 1.5 * quantile_over_time(0.5, workload_kernel:gpu_kernel_mean_seconds:rate10m[6h] offset 30m)
          and workload_kernel:gpu_kernel_seconds:rate10m
          > on (namespace, workload) group_left 0.05 * sum by (namespace, workload) (workload_kernel:gpu_kernel_seconds:rate10m)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.kernel }} in {{ $labels.workload }} takes half as long again as it did."
          action: Look for throttling, a GPU that is now shared, or larger inputs.
      # Steps that fill the time tell a starved loop from a server that has no requests.
      - alert: GPUStarved
        expr: >-
          sum by (namespace, workload, pod, instance) (rate(gpu_workload_idle_seconds_total{reason!="launching"}[5m]))
          / sum by (namespace, workload, pod, instance) (rate(gpu_workload_elapsed_seconds_total[5m])) > 0.5
          and avg by (namespace, workload, pod, instance) (rate(gpu_workload_inferred_step_seconds_total[5m])) > 0.8
        for: 30m
        labels: { severity: info }
        annotations:
          summary: >-
            The GPUs of {{ $labels.workload }} in {{ or $labels.pod $labels.instance }} wait for the host
            {{ humanizePercentage $value }} of the time.
          action: The dashboard's idle time by line, or `gpu-exporter top`, says where the host is. Most often it loads data.
      - alert: GPUKernelError
        expr: increase(gpu_log_errors_total[10m]) > 0 or (gpu_log_errors_total > 0 unless gpu_log_errors_total offset 10m)
        labels: { severity: warning }
        annotations:
          summary: A kernel in {{ $labels.workload }} logged an error.
          action: Read the line in the gpu-exporter container's log, or on the kernel's span.
      - alert: GPUValueNotFinite
        expr: increase(gpu_log_nonfinite_total[10m]) > 0 or (gpu_log_nonfinite_total > 0 unless gpu_log_nonfinite_total offset 10m)
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.name }} in {{ $labels.workload }} was NaN or infinite."
          action: Stop the job, and go back to a checkpoint from before it.

  # In the next two groups, each rule reads those before it. A rank is known by its namespace, workload, pod, instance and
  # rank. Ranks belong together if they share a communicator, or if they have none and share a workload.
  - name: gpu-exporter.stragglers
    rules:
      # 0 for each rank, with each of its largest communicators, or with none.
      - record: rank_communicator:gpu_peers:info
        expr: >-
          0 * max by (namespace, workload, pod, instance, rank, communicator) (
            last_over_time(gpu_communicator_ranks{rank!=""}[2m])
            == ignoring (communicator) group_left max without (communicator) (last_over_time(gpu_communicator_ranks[2m])))
          or on (namespace, workload, pod, instance, rank) 0 * max by (namespace, workload, pod, instance, rank) (
            last_over_time(gpu_workload_busy_seconds_total{rank!~"|other"}[2m]))
      - record: rank_communicator:gpu_busy_seconds:rate5m
        expr: >-
          rank_communicator:gpu_peers:info + on (namespace, workload, pod, instance, rank) group_left
          sum by (namespace, workload, pod, instance, rank) (rate(gpu_workload_busy_seconds_total[5m]))
      - record: rank_communicator:gpu_compute_seconds:rate5m
        expr: >-
          rank_communicator:gpu_peers:info + on (namespace, workload, pod, instance, rank) group_left
          sum by (namespace, workload, pod, instance, rank) (rate(gpu_workload_busy_seconds_total{kind="compute"}[5m]))
      # The time of the collectives themselves, if all peers have it. Otherwise that of the work which may hold them.
      - record: rank_communicator:gpu_waiting_seconds:rate5m
        expr: >-
          (rank_communicator:gpu_peers:info + on (namespace, workload, pod, instance, rank) group_left
            sum by (namespace, workload, pod, instance, rank) (rate(gpu_workload_collective_seconds_total[5m]))
            unless on (namespace, workload, communicator) (rank_communicator:gpu_peers:info
              unless on (namespace, workload, pod, instance, rank) rate(gpu_workload_collective_seconds_total[5m])))
          or rank_communicator:gpu_peers:info + on (namespace, workload, pod, instance, rank) group_left
          sum by (namespace, workload, pod, instance, rank) (rate(gpu_workload_busy_seconds_total{kind=~"communication|unknown"}[5m]))
      # How much less a rank waits than the median. Peers with one rank twice are several jobs, and are not compared.
      - record: rank_communicator:gpu_waiting_gap_seconds:rate5m
        expr: >-
          quantile by (namespace, workload, communicator) (0.5, rank_communicator:gpu_waiting_seconds:rate5m)
          - on (namespace, workload, communicator) group_right rank_communicator:gpu_waiting_seconds:rate5m
          unless on (namespace, workload, communicator)
          count by (namespace, workload, communicator, rank) (rank_communicator:gpu_waiting_seconds:rate5m) > 1
      # 1 if the rank computes for longer than the median by half of that gap, 2 if it has that much less work, or else 0.
      - record: rank_communicator:gpu_straggler_cause:code
        expr: >-
          1 + 0 * (
            rank_communicator:gpu_compute_seconds:rate5m
            - on (namespace, workload, communicator) group_left
            quantile by (namespace, workload, communicator) (0.5, rank_communicator:gpu_compute_seconds:rate5m)
            >= rank_communicator:gpu_waiting_gap_seconds:rate5m / 2)
          or 2 + 0 * (
            quantile by (namespace, workload, communicator) (0.5, rank_communicator:gpu_busy_seconds:rate5m)
            - on (namespace, workload, communicator) group_right rank_communicator:gpu_busy_seconds:rate5m
            >= rank_communicator:gpu_waiting_gap_seconds:rate5m / 2)
          or 0 * rank_communicator:gpu_waiting_gap_seconds:rate5m
      # The rank is itself part of the median, which n / (n - 1) makes up for. The alert's value is the cause.
      - alert: GPUStraggler
        expr: >-
          max by (namespace, workload, pod, instance, rank) (
            rank_communicator:gpu_straggler_cause:code
            and rank_communicator:gpu_waiting_gap_seconds:rate5m / on (namespace, workload, communicator) group_left ()
            (1 - 1 / (count by (namespace, workload, communicator) (rank_communicator:gpu_waiting_seconds:rate5m) > 1)) >= 0.1)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            The other ranks of {{ $labels.workload }} wait a tenth of the time or more for rank {{ $labels.rank }},
            in {{ or $labels.pod $labels.instance }}.
            {{- if eq $value 1.0 }} Its GPU is slow, or has more work.{{ else if eq $value 2.0 }} Its host is late.{{ end }}
          action: For a GPU, look for throttling and at the rank's share of the data. For a host, at its data loading and its CPU.

  - name: gpu-exporter.incidents
    rules:
      # 0 for each rank that has a process. Two minutes bridge scrapes that fail.
      - record: rank:gpu_running:info
        expr: 0 * max by (namespace, workload, pod, instance, rank) (last_over_time(gpu_workload_unfinished_seconds[2m]))
      # Each rank's stall. While its scrapes fail, the rule repeats its own last result.
      - record: rank:gpu_workload_stall_seconds:last
        expr: >-
          topk by (namespace, workload, pod, instance, rank) (1,
            max by (namespace, workload, pod, instance, rank, held_up, suspects) (gpu_workload_stall_seconds))
          or (rank:gpu_workload_stall_seconds:last and on (namespace, workload, pod, instance, rank) rank:gpu_running:info
            unless on (namespace, workload, pod, instance, rank) gpu_workload_unfinished_seconds)
      # Ranks that get on with something: a checkpoint, a compile, an evaluation.
      - record: rank:gpu_working:info
        expr: >-
          0 * max by (namespace, workload, pod, instance, rank) (
            max_over_time(gpu_workload_host_state{state=~"writing|computing"}[2m]))
          or (0 * max by (namespace, workload, pod, instance, rank) (last_over_time(gpu_workload_since_launch_seconds[2m]) < 60)
            unless on (namespace, workload, pod, instance, rank) rank:gpu_workload_stall_seconds:last > 60)
      # The sizes of the communicators that each running rank is in, or 0 if it is in none.
      - record: rank_communicator:gpu_communicator_ranks:running
        expr: >-
          (max by (namespace, workload, pod, instance, rank, communicator) (last_over_time(gpu_communicator_ranks{rank!=""}[2m]))
            and on (namespace, workload, pod, instance, rank) rank:gpu_running:info)
          or on (namespace, workload, pod, instance, rank) rank:gpu_running:info{rank!=""}
      # The same with the ranks that have gone, which the rule takes from its own last result. They stay while their
      # communicator is in use, or with none, while their workload has ranks that wait.
      - record: rank_communicator:gpu_communicator_ranks:known
        expr: >-
          rank_communicator:gpu_communicator_ranks:running
          or on (namespace, workload, communicator, rank) (rank_communicator:gpu_communicator_ranks:known{communicator!=""}
            and on (namespace, workload, communicator) rank_communicator:gpu_communicator_ranks:running)
          or on (namespace, workload, rank) (rank_communicator:gpu_communicator_ranks:known{communicator=""}
            and on (namespace, workload) rank:gpu_workload_stall_seconds:last{held_up="ranks"})
      # The ranks that have been in a collective for 3 minutes, with each of their communicators.
      - record: rank_communicator:gpu_waiting_seconds:last
        expr: >-
          0 * rank_communicator:gpu_communicator_ranks:running + on (namespace, workload, pod, instance, rank) group_left (suspects)
          (rank:gpu_workload_stall_seconds:last{held_up="ranks"} > 180)
      # The longest wait in each communicator, by its kernels. One with ranks that are not known may be waiting for those
      # that are in none yet. Peers with one rank twice are left out here too.
      - record: communicator_suspects:gpu_waiting_seconds:max
        expr: >-
          (max by (namespace, workload, communicator, suspects) (rank_communicator:gpu_waiting_seconds:last)
            or max by (namespace, workload, suspects) (
              rank_communicator:gpu_waiting_seconds:last and on (namespace, workload, communicator)
              count by (namespace, workload, communicator) (rank_communicator:gpu_communicator_ranks:known)
              < max by (namespace, workload, communicator) (rank_communicator:gpu_communicator_ranks:known)))
          unless on (namespace, workload, communicator)
          count by (namespace, workload, communicator, rank) (rank_communicator:gpu_communicator_ranks:running) > 1
      # One of those for each communicator. The choice keeps to the last, since a change of labels restarts an alert.
      - record: communicator:gpu_waiting_seconds:max
        expr: >-
          (communicator_suspects:gpu_waiting_seconds:max and communicator:gpu_waiting_seconds:max)
          or on (namespace, workload, communicator)
          topk by (namespace, workload, communicator) (1, communicator_suspects:gpu_waiting_seconds:max)
      # The next call of a running rank, in each operation in which ranks that wait are ahead of it.
      - record: rank_operation:gpu_collective_sequence:missed
        expr: >-
          1 + (
            max by (namespace, workload, pod, instance, rank, communicator, operation) (last_over_time(gpu_collective_sequence[2m]))
            < on (namespace, workload, communicator, operation) group_left max by (namespace, workload, communicator, operation) (
              last_over_time(gpu_collective_sequence[2m])
              and on (namespace, workload, pod, instance, rank, communicator) rank_communicator:gpu_waiting_seconds:last))
          and on (namespace, workload, pod, instance, rank) rank:gpu_running:info
      # Ranks that are in no collective while their peers are, and for how long those have waited.
      - record: rank_suspects:gpu_awaited_seconds:max
        expr: >-
          max by (namespace, workload, pod, instance, rank, suspects) (
            (0 * rank_communicator:gpu_communicator_ranks:known
              unless on (namespace, workload, pod, instance, rank) rank:gpu_workload_stall_seconds:last{held_up="ranks"})
            + on (namespace, workload, communicator) group_left (suspects) communicator:gpu_waiting_seconds:max)
      # One of those for each rank, chosen in the same way.
      - record: rank:gpu_awaited_seconds:max
        expr: >-
          (rank_suspects:gpu_awaited_seconds:max and rank:gpu_awaited_seconds:max)
          or on (namespace, workload, pod, instance, rank)
          topk by (namespace, workload, pod, instance, rank) (1, rank_suspects:gpu_awaited_seconds:max)
      # The same with the call that the rank has missed. If it is behind in several, which comes first is not known.
      - record: rank_call:gpu_awaited_seconds:max
        expr: >-
          rank:gpu_awaited_seconds:max * on (namespace, workload, pod, instance, rank) group_left (communicator, operation, call)
          (count_values without () ("call", rank_operation:gpu_collective_sequence:missed)
            and on (namespace, workload, pod, instance, rank)
            count by (namespace, workload, pod, instance, rank) (rank_operation:gpu_collective_sequence:missed) == 1)
          or on (namespace, workload, pod, instance, rank) rank:gpu_awaited_seconds:max
      # The same with what the rank does instead.
      - record: rank_state:gpu_awaited_seconds:max
        expr: >-
          label_replace(rank_call:gpu_awaited_seconds:max, "state", "gone", "", "")
            unless on (namespace, workload, pod, instance, rank) rank:gpu_running:info
          or ignoring (state) label_replace(rank_call:gpu_awaited_seconds:max, "state", "stuck in its own kernel", "", "")
            and on (namespace, workload, pod, instance, rank) rank:gpu_workload_stall_seconds:last > 60
          or ignoring (state) label_replace(rank_call:gpu_awaited_seconds:max, "state", "working", "", "")
            and on (namespace, workload, pod, instance, rank) rank:gpu_working:info
          or ignoring (state) label_replace(rank_call:gpu_awaited_seconds:max, "state", "idle", "", "")

      # The texts look lines up. As labels of an alert, they would restart it whenever a host moved.
      - alert: GPURanksWaiting
        expr: rank_state:gpu_awaited_seconds:max
        for: 30s # when a wait ends, the pods' scrapes show that one after another
        labels: { severity: warning }
        annotations:
          summary: &awaited >-
            Rank {{ $labels.rank }} of {{ $labels.workload }}, in {{ or $labels.pod $labels.instance }}, is {{ $labels.state }}.
            Others have waited for it for {{ humanizeDuration $value }}, in
            {{ if $labels.call }}{{ $labels.operation }} {{ $labels.call }} of communicator {{ $labels.communicator }}
            {{- else }}{{ $labels.suspects }}{{ end }}.
            {{- range printf `topk(1, gpu_workload_stall_seconds{namespace=%q, workload=%q, pod=%q, instance=%q, rank=%q, line!=""})`
            $labels.namespace $labels.workload $labels.pod $labels.instance $labels.rank | query }} Its work was launched at
            {{ .Labels.line }}.{{ end }}
            {{- range printf `topk(1, gpu_workload_host_state{namespace=%q, workload=%q, pod=%q, instance=%q, rank=%q, line!=""})`
            $labels.namespace $labels.workload $labels.pod $labels.instance $labels.rank | query }} Its host is
            {{ if not (match "^after " .Labels.line) }}at {{ end }}{{ .Labels.line }}.{{ end }}
          action: A checkpoint, a compile or a server with no requests looks like this too. Otherwise see GPUHang.
      # NCCL's watchdog in PyTorch ends a job after 10 minutes. A rank that works gets an hour. The ranks of a server wait
      # in a broadcast or a receive for as long as there are no requests.
      - alert: GPUHang
        expr: >-
          (rank_state:gpu_awaited_seconds:max > 300
            unless on (namespace, workload, pod, instance, rank) rank:gpu_working:info
            or rank_state:gpu_awaited_seconds:max > 3600)
          unless rank_state:gpu_awaited_seconds:max{state=~"idle|working", operation="broadcast"}
          unless rank_state:gpu_awaited_seconds:max{state=~"idle|working", suspects=~"(?i).*(broadcast|recv).*"}
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: *awaited
          action: >-
            Look at that rank before a watchdog ends the job: its log, its gpu-exporter container's log, and its stacks, as with
            `py-spy dump`. A rank that is gone has no process, or has not been scraped for 2 minutes.
      # With no communicator, a rank that is not monitored cannot be ruled out, so the kernel must at least be NCCL's.
      - alert: GPUDeadlock
        expr: >-
          max by (namespace, workload) (
            communicator:gpu_waiting_seconds:max{communicator!=""}
            or communicator:gpu_waiting_seconds:max{communicator="", suspects=~"nccl.*"}) > 300
          unless on (namespace, workload) (
            count by (namespace, workload, communicator) (rank_communicator:gpu_waiting_seconds:last)
            < clamp_min(max by (namespace, workload, communicator) (rank_communicator:gpu_communicator_ranks:running), 2)
            and max by (namespace, workload, communicator) (rank_communicator:gpu_communicator_ranks:running) != 1)
          unless on (namespace, workload) rank:gpu_awaited_seconds:max
        labels: { severity: critical }
        annotations:
          summary: >-
            All ranks of {{ $labels.workload }} are in collectives, for up to {{ humanizeDuration $value }}.
            {{- range printf "topk(3, rank_operation:gpu_collective_sequence:missed{namespace=%q, workload=%q})"
            $labels.namespace $labels.workload | query | sortByLabel "rank" }}
            Rank {{ .Labels.rank }}, in {{ or .Labels.pod .Labels.instance }}, has not called
            {{ .Labels.operation }} {{ printf "%.0f" .Value }}.
            {{- end }}
          action: If ranks are named, they call different collectives. If none is, look at the network, and at NCCL's log.
      # Any other stall, as of a job with no ranks.
      - alert: GPUStall
        expr: >-
          rank:gpu_workload_stall_seconds:last > 180
          unless on (namespace, workload, pod, instance, rank) rank:gpu_awaited_seconds:max
          unless on (namespace, workload, pod, instance, rank) (
            rank_communicator:gpu_waiting_seconds:last and on (namespace, workload) rank:gpu_awaited_seconds:max)
        labels: { severity: warning }
        annotations:
          summary: &stalled >-
            {{ if $labels.rank }}Rank {{ $labels.rank }} of {{ end }}{{ $labels.workload }}, in {{ or $labels.pod $labels.instance }},
            has been in {{ $labels.suspects }} for {{ humanizeDuration $value }}.
            {{- range printf `topk(1, gpu_workload_stall_seconds{namespace=%q, workload=%q, pod=%q, instance=%q, rank=%q, line!=""})`
            $labels.namespace $labels.workload $labels.pod $labels.instance $labels.rank | query }} Its work was launched at
            {{ .Labels.line }}.{{ end }}
            {{- range printf `topk(1, gpu_workload_host_state{namespace=%q, workload=%q, pod=%q, instance=%q, rank=%q, line!=""})`
            $labels.namespace $labels.workload $labels.pod $labels.instance $labels.rank | query }} Its host is
            {{ if not (match "^after " .Labels.line) }}at {{ end }}{{ .Labels.line }}.{{ end }}
          action: A persistent kernel or a very long one looks like this too. Otherwise see GPUKernelStuck.
      # Only with more work queued behind, and not if the process has come out of a stall half as long.
      - alert: GPUKernelStuck
        expr: >-
          (rank:gpu_workload_stall_seconds:last{held_up="launches"} > 300
            unless on (namespace, workload, pod, instance, rank) rank:gpu_working:info
            or rank:gpu_workload_stall_seconds:last{held_up="launches"} > 3600)
          unless on (namespace, workload, pod, instance, rank) rank:gpu_awaited_seconds:max
          unless on (namespace, workload, pod, instance, rank) (
            rank:gpu_workload_stall_seconds:last < on (namespace, workload, pod, instance, rank)
            2 * max by (namespace, workload, pod, instance, rank) (
              last_over_time(gpu_workload_longest_stall_seconds{kind=~"compute|copy"}[2m])))
        labels: { severity: critical }
        annotations:
          summary: *stalled
          action: Restart the job. If several kernels are named, `gpu-exporter run --blame` finds the one.
      # It outlasts the pod. A kill is left out, since that is also how pods are stopped.
      - alert: GPUCrash
        expr: >-
          time() - max by (namespace, workload, pod, instance, rank, cause, suspects, line) (
            last_over_time(gpu_workload_crash_timestamp_seconds{cause!="killed"}[15m])) < 900
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ if $labels.rank }}Rank {{ $labels.rank }} of {{ end }}{{ $labels.workload }}, in {{ or $labels.pod $labels.instance }},
            crashed: {{ $labels.cause }}{{ with $labels.suspects }}, with {{ . }} in flight{{ end }}
            {{- with $labels.line }}, launched at {{ . }}{{ end }}.
          action: The gpu-exporter container's log has the memory as it stood. For the cause hardware, drain the node.

  - name: gpu-exporter.devices
    rules:
      - record: instance:gpu_device_up:count
        expr: count by (instance) (count by (instance, gpu) (gpu_device_up))
      # The DaemonSet also runs on nodes that have no GPU, and so no driver.
      - alert: GPUDriverDown
        expr: gpu_exporter_driver_up == 0 and on (instance) last_over_time(instance:gpu_device_up:count[1d])
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has GPUs, but their driver does not answer."
          action: Run `nvidia-smi` on the node. If that works, the exporter's container was not given the driver. If not, read dmesg, and reboot.
      - alert: GPUCountFell
        expr: >-
          max_over_time(instance:gpu_device_up:count[1d])
          - (instance:gpu_device_up:count or 0 * max by (instance) (gpu_exporter_driver_up == 1)) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} fewer GPUs than it had within the last day."
          action: Drain the node, and look for the GPU with `lspci`. If a power cycle does not bring it back, have it replaced.
      - alert: GPULost
        expr: gpu_device_up == 0 unless on (instance) gpu_exporter_driver_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} does not answer.
          action: Drain the node, look for XIDs in dmesg, and reset the GPU or reboot.
      # The problems that are left out of the next two have alerts of their own.
      - alert: GPUUnhealthy
        expr: gpu_device_health_problem{problem!~"no_driver|missing|lost|not_answering|remap_.*|retirement_pending"} >= 30
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "GPU {{ $labels.gpu }} on {{ $labels.instance }} is out of service: {{ $labels.problem }}."
          action: >-
            Drain the node, and {{ if ge $value 50.0 }}have the GPU replaced{{ else if ge $value 40.0 }}reboot it{{ else }}reset the GPU{{ end }}.
            `gpu-exporter check --health` says more.
      - alert: GPUDegraded
        expr: gpu_device_health_problem{problem!~"xid_.*"} < 30
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "GPU {{ $labels.gpu }} on {{ $labels.instance }} works below its best: {{ $labels.problem }}."
          action: >-
            {{ if ge $value 20.0 }}Restart its job{{ else }}Have it looked at when it is free{{ end }}.
            `gpu-exporter check --health` says more.
      - alert: GPUXID
        expr: >-
          increase(gpu_device_xid_code_errors_total[10m]) > 0
          or (gpu_device_xid_code_errors_total unless gpu_device_xid_code_errors_total offset 10m)
        labels: { severity: warning }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} reported XID {{ $labels.xid }}.
          action: XIDs 13, 31, 43, 45 and 69 come from a program, and other jobs need do nothing. The exporter's log names the process, and says what any other code means.
      - alert: GPUUncorrectedECC
        expr: gpu_device_ecc_errors_total{type="uncorrected"} > 0
        labels: { severity: critical }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} had a memory error that ECC could not correct.
          action: Drain the node and reset the GPU.
      - alert: GPURemapPending
        expr: gpu_device_remap_pending == 1 or gpu_device_retirement_pending == 1
        labels: { severity: warning }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has bad memory that is still in use.
          action: Reset the GPU when it is free.
      - alert: GPURemapFailed
        expr: gpu_device_remap_failed == 1
        labels: { severity: critical }
        annotations:
          summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} could not remap a bad row.
          action: Take the GPU out of service and have it replaced.
      - alert: GPUThrottled
        expr: avg_over_time(gpu_device_throttled{reason=~"thermal|hardware|hardware_thermal|power_brake"}[10m]) > 0.2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "GPU {{ $labels.gpu }} on {{ $labels.instance }} is being slowed down: {{ $labels.reason }}."
          action: Check its cooling and its power supply.
      - alert: GPUAllocatedButIdle
        expr: max by (uuid, namespace, pod, hpc_job) (gpu_device_allocation_info) and on (uuid) uuid:gpu_device_busy:ratio < 0.01
        for: 1h
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.pod }}{{ $labels.hpc_job }} has held an idle GPU for an hour."
          action: Ask its owner to release the GPU.

  - name: gpu-exporter.health
    rules:
      - alert: GPUExporterDown
        expr: up{job=~".*gpu-exporter.*"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: gpu-exporter at {{ $labels.instance }} cannot be scraped.
          action: Read its log, which says if its port is taken. A NetworkPolicy, a mesh or the monitor's sample limit may also be in the way.
      - alert: GPURecordsDropped
        expr: >-
          increase(gpu_exporter_records_dropped_total[10m]) > 0
          or (gpu_exporter_records_dropped_total > 0 unless gpu_exporter_records_dropped_total offset 10m)
          or increase(gpu_exporter_files_dropped_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Records are being lost at {{ $labels.instance }}: {{ $labels.reason }}."
          action: For ring_full, log less, raise GPULOG_RING, or give the sidecar more CPU. For budget, enlarge the volume.
      - alert: GPUExporterShedding
        expr: increase(gpu_exporter_memory_shed_total{use!="intervals"}[5m]) > 0
        for: 15m
        labels: { severity: info }
        annotations:
          summary: "gpu-exporter at {{ $labels.instance }} is leaving out {{ $labels.use }} to stay within its memory."
          action: Totals are still right. To keep the detail, raise the container's memory limit.
      - alert: GPURecordingStopped
        expr: gpu_exporter_recording_up == 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The recording at {{ $labels.instance }} is not being written.
          action: The exporter's log says why. Look for a full disk, or a file system that hangs.
      - alert: GPUKernelsNotTimed
        expr: gpu_workload_processes{timers="unavailable"} > 0
        for: 10m
        labels: { severity: info }
        annotations:
          summary: The kernels of {{ $labels.workload }} are not being timed.
          action: The workload's own log says why. Most often its image has no CUPTI.
      - alert: GPUAttributionFailing
        expr: gpu_exporter_attribution_up == 0 or gpu_exporter_attribution_unmatched > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: gpu-exporter at {{ $labels.instance }} cannot tell who uses its GPUs.
          action: Run `gpu-exporter check -k` in its pod. DRA needs node.dra, and MIG needs node.mig.
