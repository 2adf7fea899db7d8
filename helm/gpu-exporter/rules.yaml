# `go test ./test/deploy -update` writes this from rules/, with the chart's default values.
groups:
- name: gpu-exporter.devices
  rules:
  - expr: count by (instance) (count by (instance, gpu) (gpu_device_up))
    record: instance:gpu_device_up:count
  - expr: max_over_time(instance:gpu_device_up:count[1d])
    record: instance:gpu_device_up:most1d
  - expr: max by (instance) (last_over_time(gpu_exporter_driver_up[2m]))
    record: instance:gpu_exporter_driver_up:last
  - expr: max by (instance, gpu) (gpu_device_health) unless on (instance) gpu_exporter_driver_up
      == 0
    record: instance_gpu:gpu_device_health:max
  - expr: |-
      last_over_time(instance_gpu:gpu_device_health:max[2m]) >= 30
      unless on (instance) instance:gpu_exporter_driver_up:last == 0
    record: instance_gpu:gpu_device_health:out_of_service
  - expr: max by (uuid) (gpu_device_utilization_ratio) or max by (uuid) (gpu_device_graphics_active_ratio)
    record: uuid:gpu_device_busy:ratio
  - alert: GPUDriverDown
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpudriverdown
      summary: '{{ $labels.instance }} has GPUs, but their driver does not answer.'
    expr: instance:gpu_exporter_driver_up:last == 0 and instance:gpu_device_up:most1d
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: critical
  - alert: GPUCountFell
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpucountfell
      summary: '{{ $labels.instance }} lacks {{ $value }} of the GPUs that it had
        within the last day.'
    expr: |-
      instance:gpu_device_up:most1d
      - (last_over_time(instance:gpu_device_up:count[2m]) or 0 * instance:gpu_exporter_driver_up:last) > 0
      and instance:gpu_exporter_driver_up:last == 1
    for: 5m
    keep_firing_for: 5m
    labels:
      severity: critical
  - alert: GPUUnhealthy
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuunhealthy
      summary: '{{ with $labels.gpu }}GPU {{ . }} on {{ $labels.instance }} needs
        {{- else }}Several GPUs on {{ $labels.instance }} need{{ end }} {{ if ge $value
        50.0 }}replacing{{ else if ge $value 40.0 }}a reboot{{ else }}a reset{{ end
        }} {{- $problems := "max by (problem) (last_over_time(gpu_device_health_problem{instance=%q}[2m])
        >= 30)" }} {{- range $i, $_ := printf $problems $labels.instance | query |
        sortByLabel "problem" }} {{- if $i }},{{ else }}:{{ end }} {{ .Labels.problem
        }}{{ end }}.'
    expr: |-
      instance_gpu:gpu_device_health:out_of_service
        and on (instance) count by (instance) (instance_gpu:gpu_device_health:out_of_service) == 1
      or on (instance) max by (instance) (instance_gpu:gpu_device_health:out_of_service)
    for: 2m
    keep_firing_for: 5m
    labels:
      severity: critical
  - alert: GPUDegraded
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpudegraded
      summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} needs {{ if ge $value
        20.0 }}its job restarted{{ else }}looking at{{ end }} {{- $problems := "max
        by (problem) (last_over_time(gpu_device_health_problem{instance=%q, gpu=%q}[30m]))"
        }} {{- range $i, $_ := printf $problems $labels.instance $labels.gpu | query
        | sortByLabel "problem" }} {{- if $i }},{{ else }}:{{ end }} {{ .Labels.problem
        }}{{ end }}.
    expr: 0 < last_over_time(instance_gpu:gpu_device_health:max[2m]) < 30
    for: 5m
    keep_firing_for: 30m
    labels:
      severity: warning
  - alert: GPUXID
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuxid
      summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} reported XID {{ $labels.xid
        }}, and needs nothing for it. {{- $users := "topk(3, max by (namespace, pod,
        hpc_job) (gpu_device_allocation_info{uuid=%q}))" }} {{- range printf $users
        $labels.uuid | query | sortByLabel "pod" }}{{ $labels := .Labels }} It is
        used by {{ with $labels.hpc_job }}job {{ . }}{{ else }}{{ if $labels.pod }}{{
        with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else }}{{
        $labels.instance }}{{ end }}{{ end }}.{{ end }}
    expr: |-
      max by (instance, gpu, uuid, xid) (increase(gpu_device_xid_code_errors_total[10m]) > 0
        or last_over_time(gpu_device_xid_code_errors_total[10m]) > 0
        unless last_over_time(gpu_device_xid_code_errors_total[10m]) == last_over_time(gpu_device_xid_code_errors_total[30m] offset 10m)
        unless on (job, instance) (
          time() - last_over_time(process_start_time_seconds[2m]) > 600
          unless on (job, instance) last_over_time(gpu_exporter_build_info[30m] offset 10m)))
      unless on (instance, gpu, xid)
        label_replace(last_over_time(gpu_device_health_problem[15m]), "xid", "$1", "problem", "xid_(.+)")
      unless on (instance, gpu) last_over_time(instance_gpu:gpu_device_health:out_of_service[15m])
    for: 1m
    labels:
      severity: info
  - alert: GPULinkErrors
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpulinkerrors
      summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} has {{ printf "%.0f"
        $value }} {{ $labels.link }} errors a minute.
    expr: |-
      60 * sum by (instance, gpu, link) (
        label_replace(rate(gpu_device_nvlink_errors_total[5m]), "link", "NVLink", "", "")
        or label_replace(rate(gpu_device_pcie_errors_total[5m]), "link", "PCIe", "", "")) > 100
      unless on (instance, gpu) last_over_time(gpu_device_health_problem{problem=~"(nvlink|pcie|fabric)_.*"}[30m])
      unless on (instance, gpu) instance_gpu:gpu_device_health:out_of_service
    for: 10m
    keep_firing_for: 5m
    labels:
      severity: warning
  - alert: GPUThrottled
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gputhrottled
      summary: GPU {{ $labels.gpu }} on {{ $labels.instance }} is slowed down by heat
        or by its power supply {{ humanizePercentage $value }} of the time.
    expr: |-
      max by (instance, gpu) (
        avg_over_time(gpu_device_throttled{reason=~"thermal|hardware|hardware_thermal|power_brake"}[10m]))
      > 0.2
    for: 5m
    labels:
      severity: warning
  - alert: GPUAllocatedButIdle
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuallocatedbutidle
      summary: '{{ with $labels.hpc_job }}Job {{ . }}{{ else }}{{ if $labels.pod }}{{
        with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else }}{{
        $labels.instance }}{{ end }}{{ end }} leaves {{ $value }} of its GPUs on {{
        $labels.instance }} idle.'
    expr: |-
      count by (instance, namespace, pod, hpc_job) (
        max by (instance, namespace, pod, hpc_job, uuid) (last_over_time(gpu_device_allocation_info[2m]))
        and on (uuid) last_over_time(uuid:gpu_device_busy:ratio[2m]) < 0.01)
    for: 1h
    labels:
      severity: info
- name: gpu-exporter.health
  rules:
  - alert: GPUExporterDown
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuexporterdown
      summary: The exporter at {{ if $labels.pod }}{{ with $labels.namespace }}{{
        . }}/{{ end }}{{ $labels.pod }} {{- else }}{{ $labels.instance }}{{ end }}
        cannot be scraped.
    expr: up{job=~".*gpu-exporter.*"} == 0
    for: 5m
    labels:
      severity: warning
  - alert: GPURecordsDropped
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpurecordsdropped
      summary: 'The exporter at {{ if $labels.pod }}{{ with $labels.namespace }}{{
        . }}/{{ end }}{{ $labels.pod }} {{- else }}{{ $labels.instance }}{{ end }}
        is losing records{{ with $labels.workload }} of {{ . }}{{ end }}: {{ $labels.reason
        }}.'
    expr: |-
      max by (namespace, workload, pod, instance, reason) (
      (increase(gpu_exporter_records_dropped_total[10m]) > 0
        or last_over_time(gpu_exporter_records_dropped_total[10m]) > 0
        unless last_over_time(gpu_exporter_records_dropped_total[10m]) == last_over_time(gpu_exporter_records_dropped_total[30m] offset 10m)
        unless on (job, instance) (
          time() - last_over_time(process_start_time_seconds[2m]) > 600
          unless on (job, instance) last_over_time(gpu_exporter_build_info[30m] offset 10m)))
      or increase(gpu_exporter_files_dropped_total[10m]) > 0)
    labels:
      severity: warning
  - alert: GPUExporterShedding
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuexportershedding
      summary: The exporter at {{ if $labels.pod }}{{ with $labels.namespace }}{{
        . }}/{{ end }}{{ $labels.pod }} {{- else }}{{ $labels.instance }}{{ end }}
        is leaving out {{ $labels.use }} to stay within its memory.
    expr: max by (namespace, pod, instance, use) (increase(gpu_exporter_memory_shed_total{use!="intervals"}[5m]))
      > 0
    for: 15m
    labels:
      severity: info
  - alert: GPURecordingStopped
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpurecordingstopped
      summary: The exporter at {{ if $labels.pod }}{{ with $labels.namespace }}{{
        . }}/{{ end }}{{ $labels.pod }} {{- else }}{{ $labels.instance }}{{ end }}
        cannot write its recording.
    expr: max by (namespace, pod, instance) (last_over_time(gpu_exporter_recording_up[2m]))
      == 0
    for: 2m
    labels:
      severity: warning
  - alert: GPUKernelsNotTimed
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpukernelsnottimed
      summary: The kernels of {{ $labels.workload }} in {{ if $labels.pod }}{{ with
        $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else }}{{ $labels.instance
        }}{{ end }} are not being timed.
    expr: max by (namespace, workload, pod, instance) (last_over_time(gpu_workload_processes{timers="unavailable"}[2m]))
      > 0
    for: 10m
    labels:
      severity: info
  - alert: GPUAttributionFailing
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuattributionfailing
      summary: The exporter at {{ $labels.instance }} cannot tell who uses its GPUs.
    expr: |-
      count by (instance) (
        last_over_time(gpu_exporter_attribution_up[2m]) == 0
        or last_over_time(gpu_exporter_attribution_unmatched[2m]) > 0)
    for: 10m
    labels:
      severity: warning
- name: gpu-exporter.incidents
  rules:
  - expr: 0 * max by (namespace, workload, pod, instance, rank) (last_over_time(gpu_workload_unfinished_seconds[2m]))
    record: rank:gpu_running:info
  - expr: |-
      topk by (namespace, workload, pod, instance, rank) (1,
        max by (namespace, workload, pod, instance, rank, held_up, suspects) (gpu_workload_stall_seconds))
      or (rank:gpu_workload_stall_seconds:last and on (namespace, workload, pod, instance, rank) rank:gpu_running:info
        unless on (namespace, workload, pod, instance, rank) gpu_workload_unfinished_seconds)
    record: rank:gpu_workload_stall_seconds:last
  - expr: |-
      0 * max by (namespace, workload, pod, instance, rank) (
        max_over_time(gpu_workload_host_state{state=~"writing|computing"}[2m]))
      or (0 * max by (namespace, workload, pod, instance, rank) (last_over_time(gpu_workload_since_launch_seconds[2m]) < 60)
        unless on (namespace, workload, pod, instance, rank) rank:gpu_workload_stall_seconds:last > 60)
    record: rank:gpu_working:info
  - expr: |-
      (max by (namespace, workload, pod, instance, rank, communicator) (last_over_time(gpu_communicator_ranks{rank!=""}[2m]))
        and on (namespace, workload, pod, instance, rank) rank:gpu_running:info)
      or on (namespace, workload, pod, instance, rank) rank:gpu_running:info{rank!=""}
    record: rank_communicator:gpu_communicator_ranks:running
  - expr: |-
      rank_communicator:gpu_communicator_ranks:running
      or on (namespace, workload, communicator, rank) (rank_communicator:gpu_communicator_ranks:known{communicator!=""}
        and on (namespace, workload, communicator) rank_communicator:gpu_communicator_ranks:running)
      or on (namespace, workload, rank) (rank_communicator:gpu_communicator_ranks:known{communicator=""}
        and on (namespace, workload) rank:gpu_workload_stall_seconds:last{held_up="ranks"})
    record: rank_communicator:gpu_communicator_ranks:known
  - expr: |-
      0 * rank_communicator:gpu_communicator_ranks:running + on (namespace, workload, pod, instance, rank) group_left (suspects)
      (rank:gpu_workload_stall_seconds:last{held_up="ranks"} > 180)
    record: rank_communicator:gpu_waiting_seconds:last
  - expr: |-
      (max by (namespace, workload, communicator, suspects) (rank_communicator:gpu_waiting_seconds:last)
        or max by (namespace, workload, suspects) (
          rank_communicator:gpu_waiting_seconds:last and on (namespace, workload, communicator)
          count by (namespace, workload, communicator) (rank_communicator:gpu_communicator_ranks:known)
          < max by (namespace, workload, communicator) (rank_communicator:gpu_communicator_ranks:known)))
      unless on (namespace, workload, communicator)
      count by (namespace, workload, communicator, rank) (rank_communicator:gpu_communicator_ranks:running) > 1
    record: communicator_suspects:gpu_waiting_seconds:max
  - expr: |-
      (communicator_suspects:gpu_waiting_seconds:max and communicator:gpu_waiting_seconds:max)
      or on (namespace, workload, communicator)
      topk by (namespace, workload, communicator) (1, communicator_suspects:gpu_waiting_seconds:max)
    record: communicator:gpu_waiting_seconds:max
  - expr: |-
      1 + (
        max by (namespace, workload, pod, instance, rank, communicator, operation) (last_over_time(gpu_collective_sequence[2m]))
        < on (namespace, workload, communicator, operation) group_left max by (namespace, workload, communicator, operation) (
          last_over_time(gpu_collective_sequence[2m])
          and on (namespace, workload, pod, instance, rank, communicator) rank_communicator:gpu_waiting_seconds:last))
      and on (namespace, workload, pod, instance, rank) rank:gpu_running:info
    record: rank_operation:gpu_collective_sequence:missed
  - expr: |-
      max by (namespace, workload, pod, instance, rank, suspects) (
        (0 * rank_communicator:gpu_communicator_ranks:known
          unless on (namespace, workload, pod, instance, rank) rank:gpu_workload_stall_seconds:last{held_up="ranks"})
        + on (namespace, workload, communicator) group_left (suspects) communicator:gpu_waiting_seconds:max)
    record: rank_suspects:gpu_awaited_seconds:max
  - expr: |-
      (rank_suspects:gpu_awaited_seconds:max and rank:gpu_awaited_seconds:max)
      or on (namespace, workload, pod, instance, rank)
      topk by (namespace, workload, pod, instance, rank) (1, rank_suspects:gpu_awaited_seconds:max)
    record: rank:gpu_awaited_seconds:max
  - expr: |-
      rank:gpu_awaited_seconds:max * on (namespace, workload, pod, instance, rank) group_left (communicator, operation, call)
      (count_values without () ("call", rank_operation:gpu_collective_sequence:missed)
        and on (namespace, workload, pod, instance, rank)
        count by (namespace, workload, pod, instance, rank) (rank_operation:gpu_collective_sequence:missed) == 1)
      or on (namespace, workload, pod, instance, rank) rank:gpu_awaited_seconds:max
    record: rank_call:gpu_awaited_seconds:max
  - expr: |-
      label_replace(rank_call:gpu_awaited_seconds:max, "state", "gone", "", "")
        unless on (namespace, workload, pod, instance, rank) rank:gpu_running:info
      or ignoring (state) label_replace(rank_call:gpu_awaited_seconds:max, "state", "stuck in its own kernel", "", "")
        and on (namespace, workload, pod, instance, rank) rank:gpu_workload_stall_seconds:last > 60
      or ignoring (state) label_replace(rank_call:gpu_awaited_seconds:max, "state", "working", "", "")
        and on (namespace, workload, pod, instance, rank) rank:gpu_working:info
      or ignoring (state) label_replace(rank_call:gpu_awaited_seconds:max, "state", "idle", "", "")
    record: rank_state:gpu_awaited_seconds:max
  - alert: GPUHang
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuhang
      summary: Rank {{ $labels.rank }} of {{ $labels.workload }} in {{ if $labels.pod
        }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else
        }}{{ $labels.instance }}{{ end }} has kept the others waiting for {{ humanizeDuration
        $value }}. {{- $rank := printf "namespace=%q, workload=%q, pod=%q, instance=%q,
        rank=%q" $labels.namespace $labels.workload $labels.pod $labels.instance $labels.rank
        }} {{- range printf "rank_state:gpu_awaited_seconds:max{%s}" $rank | query
        }}{{ with .Labels }} It is {{ .state }}, and they are in {{ if .call }}{{
        .operation }} {{ .call }} of communicator {{ .communicator }} {{- else }}{{
        .suspects }}{{ end }}.{{ end }}{{ end }} {{- range printf "topk(1, gpu_workload_stall_seconds{%s,
        line!=''})" $rank | query }} Its work was launched at {{ .Labels.line }}.{{
        end }} {{- range printf "topk(1, gpu_workload_host_state{%s, line!=''})" $rank
        | query }} Its host is {{ if not (match "^after " .Labels.line) }}at {{ end
        }}{{ .Labels.line }}.{{ end }}
    expr: |-
      max by (namespace, workload, pod, instance, rank) (
        rank_state:gpu_awaited_seconds:max > 300
        unless (rank_state:gpu_awaited_seconds:max <= 3600 and on (namespace, workload, pod, instance, rank) rank:gpu_working:info)
        unless rank_state:gpu_awaited_seconds:max{state=~"idle|working", operation="broadcast"}
        unless rank_state:gpu_awaited_seconds:max{state=~"idle|working", suspects=~"(?i).*(broadcast|recv).*"})
    for: 30s
    labels:
      severity: critical
  - alert: GPURanksWaiting
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpurankswaiting
      summary: Rank {{ $labels.rank }} of {{ $labels.workload }} in {{ if $labels.pod
        }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else
        }}{{ $labels.instance }}{{ end }} has kept the others waiting for {{ humanizeDuration
        $value }}. {{- $rank := printf "namespace=%q, workload=%q, pod=%q, instance=%q,
        rank=%q" $labels.namespace $labels.workload $labels.pod $labels.instance $labels.rank
        }} {{- range printf "rank_state:gpu_awaited_seconds:max{%s}" $rank | query
        }}{{ with .Labels }} It is {{ .state }}, and they are in {{ if .call }}{{
        .operation }} {{ .call }} of communicator {{ .communicator }} {{- else }}{{
        .suspects }}{{ end }}.{{ end }}{{ end }} {{- range printf "topk(1, gpu_workload_stall_seconds{%s,
        line!=''})" $rank | query }} Its work was launched at {{ .Labels.line }}.{{
        end }} {{- range printf "topk(1, gpu_workload_host_state{%s, line!=''})" $rank
        | query }} Its host is {{ if not (match "^after " .Labels.line) }}at {{ end
        }}{{ .Labels.line }}.{{ end }}
    expr: |-
      max by (namespace, workload, pod, instance, rank) (rank_state:gpu_awaited_seconds:max) > 180
      unless on (namespace, workload, pod, instance, rank) ALERTS{alertname="GPUHang", alertstate="firing"}
    for: 30s
    labels:
      severity: warning
  - alert: GPUDeadlock
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpudeadlock
      summary: All ranks of {{ $labels.workload }} are in collectives, for up to {{
        humanizeDuration $value }}. {{- $job := printf "namespace=%q, workload=%q"
        $labels.namespace $labels.workload }} {{- with printf "rank_communicator:gpu_waiting_seconds:last{%s}"
        $job | query }} {{- $labels := (sortByLabel "rank" . | first).Labels }} The
        first is in {{ if $labels.pod }}{{ with $labels.namespace }}{{ . }}/{{ end
        }}{{ $labels.pod }} {{- else }}{{ $labels.instance }}{{ end }}.{{ end }} {{-
        $behind := printf "topk(3, rank_operation:gpu_collective_sequence:missed{%s})"
        $job | query }} {{- range sortByLabel "rank" $behind }}{{ $labels := .Labels
        }} Rank {{ $labels.rank }} in {{ if $labels.pod }}{{ with $labels.namespace
        }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else }}{{ $labels.instance }}{{ end
        }} has not called {{ $labels.operation }} {{ printf "%.0f" .Value }}.{{ end
        }}
    expr: |-
      max by (namespace, workload) (
        communicator:gpu_waiting_seconds:max{communicator!=""}
        or communicator:gpu_waiting_seconds:max{communicator="", suspects=~"nccl.*"}) > 300
      unless on (namespace, workload) (
        count by (namespace, workload, communicator) (rank_communicator:gpu_waiting_seconds:last)
        < clamp_min(max by (namespace, workload, communicator) (rank_communicator:gpu_communicator_ranks:running), 2)
        and max by (namespace, workload, communicator) (rank_communicator:gpu_communicator_ranks:running) != 1)
      unless on (namespace, workload) rank:gpu_awaited_seconds:max
    labels:
      severity: critical
  - alert: GPUKernelStuck
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpukernelstuck
      summary: '{{ with $labels.rank }}Rank {{ . }} of {{ end }}{{ $labels.workload
        }} in {{ if $labels.pod }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{
        $labels.pod }} {{- else }}{{ $labels.instance }}{{ end }} has been in {{ $labels.suspects
        }} for {{ humanizeDuration $value }}. {{- $rank := printf "namespace=%q, workload=%q,
        pod=%q, instance=%q, rank=%q" $labels.namespace $labels.workload $labels.pod
        $labels.instance $labels.rank }} {{- range printf "topk(1, gpu_workload_stall_seconds{%s,
        line!=''''})" $rank | query }} Its work was launched at {{ .Labels.line }}.{{
        end }} {{- range printf "topk(1, gpu_workload_host_state{%s, line!=''''})"
        $rank | query }} Its host is {{ if not (match "^after " .Labels.line) }}at
        {{ end }}{{ .Labels.line }}.{{ end }}'
    expr: |-
      rank:gpu_workload_stall_seconds:last{held_up="launches"} > 300
      unless (rank:gpu_workload_stall_seconds:last <= 3600 and on (namespace, workload, pod, instance, rank) rank:gpu_working:info)
      unless on (namespace, workload, pod, instance, rank) rank:gpu_awaited_seconds:max
      unless on (namespace, workload, pod, instance, rank) (
        rank:gpu_workload_stall_seconds:last < on (namespace, workload, pod, instance, rank)
        2 * max by (namespace, workload, pod, instance, rank) (last_over_time(gpu_workload_longest_stall_seconds{kind=~"compute|copy"}[2m])))
    labels:
      severity: critical
  - alert: GPUStall
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustall
      summary: '{{ with $labels.rank }}Rank {{ . }} of {{ end }}{{ $labels.workload
        }} in {{ if $labels.pod }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{
        $labels.pod }} {{- else }}{{ $labels.instance }}{{ end }} has been in {{ $labels.suspects
        }} for {{ humanizeDuration $value }}. {{- $rank := printf "namespace=%q, workload=%q,
        pod=%q, instance=%q, rank=%q" $labels.namespace $labels.workload $labels.pod
        $labels.instance $labels.rank }} {{- range printf "topk(1, gpu_workload_stall_seconds{%s,
        line!=''''})" $rank | query }} Its work was launched at {{ .Labels.line }}.{{
        end }} {{- range printf "topk(1, gpu_workload_host_state{%s, line!=''''})"
        $rank | query }} Its host is {{ if not (match "^after " .Labels.line) }}at
        {{ end }}{{ .Labels.line }}.{{ end }}'
    expr: |-
      rank:gpu_workload_stall_seconds:last > 180
      unless on (namespace, workload, pod, instance, rank) rank:gpu_awaited_seconds:max
      unless on (namespace, workload, pod, instance, rank) ALERTS{alertname="GPUKernelStuck", alertstate="firing"}
      unless on (namespace, workload, pod, instance, rank) (
        rank_communicator:gpu_waiting_seconds:last and on (namespace, workload)
        (rank:gpu_awaited_seconds:max or ALERTS{alertname="GPUDeadlock", alertstate="firing"}))
    labels:
      severity: warning
- interval: 2m
  name: gpu-exporter.steps
  rules:
  - expr: sum by (namespace, workload, pod, instance) (rate(gpu_workload_kernel_seconds_total[5m])
      or rate(gpu_graph_seconds_total[5m]))
    record: pod:gpu_work_seconds:rate5m
  - expr: sum by (namespace, workload, pod, instance) (rate(gpu_workload_inferred_steps_total[5m]))
      > 0
    record: pod:gpu_steps:rate5m
  - expr: |-
      (sum by (namespace, workload, pod, instance) (
        rate(gpu_workload_elapsed_seconds_total[5m])
        or -rate(gpu_workload_idle_seconds_total{reason="elsewhere"}[5m])
        or rate(gpu_line_idle_seconds_total{reason="elsewhere", line=~".*DataLoader.*"}[5m])) > 0.1)
      / pod:gpu_steps:rate5m
    record: pod:gpu_step_seconds:mean5m
  - expr: |-
      sum by (namespace, workload, pod, instance, measure) (
        label_replace(rate(gpu_memcpy_bytes_total{direction="host_to_device"}[5m]), "measure", "bytes", "", "")
        or label_replace(rate(gpu_workload_kernel_launches_total[5m]), "measure", "launches", "", ""))
      / ignoring (measure) group_left pod:gpu_steps:rate5m
    record: pod_measure:gpu_step_size:mean5m
  - expr: |-
      sum by (namespace, workload, pod, instance, graph) (rate(gpu_graph_seconds_total{graph!="other"}[5m]))
      > ignoring (graph) group_left 0.01 * pod:gpu_work_seconds:rate5m
    record: pod_graph:gpu_graph_seconds:rate5m
  - expr: |-
      pod_graph:gpu_graph_seconds:rate5m / (sum by (namespace, workload, pod, instance, graph) (
        rate(gpu_graph_launches_total[5m])
        or -label_replace(rate(gpu_graph_untimed_launches_total[5m]), "untimed", "true", "", "")) > 0)
    record: pod_graph:gpu_graph_seconds:mean5m
  - expr: |-
      pod_graph:gpu_graph_seconds:rate5m / pod_graph:gpu_graph_seconds:mean5m
      * quantile_over_time(0.5, pod_graph:gpu_graph_seconds:mean5m[3h] offset 30m)
    record: pod_graph:gpu_graph_usual_seconds:rate5m
  - expr: |-
      (sum by (namespace, workload, pod, instance) (pod_graph:gpu_graph_seconds:rate5m and pod_graph:gpu_graph_usual_seconds:rate5m)
        > clamp_min(pod:gpu_work_seconds:rate5m / 2, 0.1))
      / sum by (namespace, workload, pod, instance) (pod_graph:gpu_graph_usual_seconds:rate5m)
    record: pod:gpu_graph_slowdown:ratio
  - expr: |-
      pod:gpu_step_seconds:mean5m / quantile_over_time(0.5, pod:gpu_step_seconds:mean5m[3h] offset 30m)
      unless on (namespace, workload, pod, instance) pod_measure:gpu_step_size:mean5m
        > 1.2 * quantile_over_time(0.5, pod_measure:gpu_step_size:mean5m[3h] offset 30m)
      unless sum by (namespace, workload, pod, instance) (pod_graph:gpu_graph_seconds:rate5m) > pod:gpu_work_seconds:rate5m / 2
    record: pod:gpu_step_slowdown:ratio
  - alert: GPUStepsSlower
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustepsslower
      summary: The steps of {{ $labels.workload }} in {{ if $labels.pod }}{{ with
        $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else }}{{ $labels.instance
        }}{{ end }} take {{ printf "%.1f" $value }} times as long as they did.
    expr: |-
      (pod:gpu_graph_slowdown:ratio or pod:gpu_step_slowdown:ratio) > 1.5
      and last_over_time(pod:gpu_work_seconds:rate5m[10m] offset 2h)
      unless on (namespace, workload, pod, instance) changes(gpu_workload_processes{timers="capturing"}[2h]) > 0
      unless on (namespace, workload, pod, instance) resets(gpu_workload_kernel_launches_total[2h]) > 0
      unless on (namespace, workload, pod, instance) (
        last_over_time(gpu_workload_elapsed_seconds_total[5m])
        unless on (namespace, workload, pod, instance) last_over_time(gpu_workload_elapsed_seconds_total{rank=~"|0"}[5m]))
      unless on (namespace, workload) ALERTS{alertname="GPUStraggler"}
    for: 15m
    keep_firing_for: 5m
    labels:
      severity: warning
- name: gpu-exporter.stragglers
  rules:
  - expr: |-
      0 * max by (namespace, workload, pod, instance, rank, communicator) (
        last_over_time(gpu_communicator_ranks{rank!=""}[2m])
        == ignoring (communicator) group_left max without (communicator) (last_over_time(gpu_communicator_ranks[2m])))
      or on (namespace, workload, pod, instance, rank) 0 * max by (namespace, workload, pod, instance, rank) (
        last_over_time(gpu_workload_busy_seconds_total{rank!~"|other"}[2m]))
    record: rank_communicator:gpu_peers:info
  - expr: |-
      rank_communicator:gpu_peers:info + on (namespace, workload, pod, instance, rank) group_left
      sum by (namespace, workload, pod, instance, rank) (rate(gpu_workload_busy_seconds_total[5m]))
    record: rank_communicator:gpu_busy_seconds:rate5m
  - expr: |-
      rank_communicator:gpu_peers:info + on (namespace, workload, pod, instance, rank) group_left
      sum by (namespace, workload, pod, instance, rank) (rate(gpu_workload_busy_seconds_total{kind="compute"}[5m]))
    record: rank_communicator:gpu_compute_seconds:rate5m
  - expr: |-
      (rank_communicator:gpu_peers:info + on (namespace, workload, pod, instance, rank) group_left
        sum by (namespace, workload, pod, instance, rank) (rate(gpu_workload_collective_seconds_total[5m]))
        unless on (namespace, workload, communicator) (rank_communicator:gpu_peers:info
          unless on (namespace, workload, pod, instance, rank) rate(gpu_workload_collective_seconds_total[5m])))
      or rank_communicator:gpu_peers:info + on (namespace, workload, pod, instance, rank) group_left
      sum by (namespace, workload, pod, instance, rank) (rate(gpu_workload_busy_seconds_total{kind=~"communication|unknown"}[5m]))
    record: rank_communicator:gpu_waiting_seconds:rate5m
  - expr: |-
      quantile by (namespace, workload, communicator) (0.5, rank_communicator:gpu_waiting_seconds:rate5m)
      - on (namespace, workload, communicator) group_right rank_communicator:gpu_waiting_seconds:rate5m
      unless on (namespace, workload, communicator)
      count by (namespace, workload, communicator, rank) (rank_communicator:gpu_waiting_seconds:rate5m) > 1
    record: rank_communicator:gpu_waiting_gap_seconds:rate5m
  - expr: |-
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
    record: rank_communicator:gpu_straggler_cause:code
  - alert: GPUStraggler
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustraggler
      summary: Rank {{ $labels.rank }} of {{ $labels.workload }} in {{ if $labels.pod
        }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else
        }}{{ $labels.instance }}{{ end }} keeps the other ranks waiting. {{- if eq
        $value 1.0 }} Its GPU is slow, or has more work. {{- else if eq $value 2.0
        }} Its host is late.{{ end }}
    expr: |-
      max by (namespace, workload, pod, instance, rank) (
        rank_communicator:gpu_straggler_cause:code
        and rank_communicator:gpu_waiting_gap_seconds:rate5m / on (namespace, workload, communicator) group_left ()
        (1 - 1 / (count by (namespace, workload, communicator) (rank_communicator:gpu_waiting_seconds:rate5m) > 1)) >= 0.1)
    for: 10m
    keep_firing_for: 5m
    labels:
      severity: warning
- name: gpu-exporter.workloads
  rules:
  - expr: avg by (namespace, workload, pod, instance) (rate(gpu_workload_inferred_step_seconds_total[5m]))
    record: pod:gpu_stepping:ratio5m
  - alert: GPUStarved
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpustarved
      summary: The GPUs of {{ $labels.workload }} in {{ if $labels.pod }}{{ with $labels.namespace
        }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else }}{{ $labels.instance }}{{ end
        }} wait for the host {{ humanizePercentage $value }} of the time.
    expr: |-
      sum by (namespace, workload, pod, instance) (rate(gpu_workload_idle_seconds_total{reason!="launching"}[5m]))
      / sum by (namespace, workload, pod, instance) (rate(gpu_workload_elapsed_seconds_total[5m])) > 0.5
      and max_over_time(pod:gpu_stepping:ratio5m[3m]) > 0.8
    for: 30m
    keep_firing_for: 5m
    labels:
      severity: info
  - alert: GPUKernelError
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpukernelerror
      summary: A kernel of {{ $labels.workload }} in {{ if $labels.pod }}{{ with $labels.namespace
        }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else }}{{ $labels.instance }}{{ end
        }} logged an error.
    expr: |-
      max by (namespace, workload, pod, instance) (increase(gpu_log_errors_total[10m]) > 0
        or last_over_time(gpu_log_errors_total[10m]) > 0
        unless last_over_time(gpu_log_errors_total[10m]) == last_over_time(gpu_log_errors_total[30m] offset 10m)
        unless on (job, instance) (
          time() - last_over_time(process_start_time_seconds[2m]) > 600
          unless on (job, instance) last_over_time(gpu_exporter_build_info[30m] offset 10m)))
    labels:
      severity: warning
  - alert: GPUValueNotFinite
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpuvaluenotfinite
      summary: The value {{ $labels.name }} of {{ $labels.workload }} in {{ if $labels.pod
        }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }} {{- else
        }}{{ $labels.instance }}{{ end }} was NaN or infinite.
    expr: |-
      max by (namespace, workload, pod, instance, name) (increase(gpu_log_nonfinite_total[10m]) > 0
        or last_over_time(gpu_log_nonfinite_total[10m]) > 0
        unless last_over_time(gpu_log_nonfinite_total[10m]) == last_over_time(gpu_log_nonfinite_total[30m] offset 10m)
        unless on (job, instance) (
          time() - last_over_time(process_start_time_seconds[2m]) > 600
          unless on (job, instance) last_over_time(gpu_exporter_build_info[30m] offset 10m)))
    labels:
      severity: warning
  - alert: GPUCrash
    annotations:
      runbook_url: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md#gpucrash
      summary: '{{ with $labels.rank }}Rank {{ . }} of {{ end }}{{ $labels.workload
        }} in {{ if $labels.pod }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{
        $labels.pod }} {{- else }}{{ $labels.instance }}{{ end }} crashed: {{ $labels.cause
        }} {{- with $labels.suspects }}, with {{ . }} in flight{{ end }} {{- with
        $labels.line }}, launched at {{ . }}{{ end }}.'
    expr: |-
      time() - max by (namespace, workload, pod, instance, rank, cause, suspects, line) (
        last_over_time(gpu_workload_crash_timestamp_seconds{cause!="killed"}[15m])) < 900
    labels:
      severity: critical
