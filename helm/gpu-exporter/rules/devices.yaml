# A node's instance is its name. last_over_time(...[2m]) bridges scrapes that fail, and keep_firing_for an exporter's
# restart. What is recorded has no uuid, since a GPU loses that when the exporter restarts without it.
name: gpu-exporter.devices
rules:
  - record: instance:gpu_device_up:count
    expr: count by (instance) (count by (instance, gpu) (gpu_device_up))
  - record: instance:gpu_device_up:most1d
    expr: max_over_time(instance:gpu_device_up:count[1d])
  - record: instance:gpu_exporter_driver_up:last
    expr: max by (instance) (last_over_time(gpu_exporter_driver_up[2m]))
  - record: instance_gpu:gpu_device_health:max
    expr: max by (instance, gpu) (gpu_device_health) unless on (instance) gpu_exporter_driver_up == 0
  - record: instance_gpu:gpu_device_health:out_of_service
    expr: |-
      last_over_time(instance_gpu:gpu_device_health:max[2m]) >= 30
      unless on (instance) instance:gpu_exporter_driver_up:last == 0
  - record: uuid:gpu_device_busy:ratio
    expr: max by (uuid) (gpu_device_utilization_ratio) or max by (uuid) (gpu_device_graphics_active_ratio)

  # The DaemonSet also runs on nodes that have no GPU, and so no driver.
  - alert: GPUDriverDown
    expr: instance:gpu_exporter_driver_up:last == 0 and instance:gpu_device_up:most1d
    for: 5m
    keep_firing_for: 5m
    labels: { severity: critical }
    annotations:
      summary: "{{ $labels.instance }} has GPUs, but their driver does not answer."
  - alert: GPUCountFell
    expr: |-
      instance:gpu_device_up:most1d
      - (last_over_time(instance:gpu_device_up:count[2m]) or 0 * instance:gpu_exporter_driver_up:last) > 0
      and instance:gpu_exporter_driver_up:last == 1
    for: 5m
    keep_firing_for: 5m
    labels: { severity: critical }
    annotations:
      summary: "{{ $labels.instance }} lacks {{ $value }} of the GPUs that it had within the last day."
  # One fault gives a GPU several problems, and a switch's gives them to all GPUs. Either is one alert.
  - alert: GPUUnhealthy
    expr: |-
      instance_gpu:gpu_device_health:out_of_service
        and on (instance) count by (instance) (instance_gpu:gpu_device_health:out_of_service) == 1
      or on (instance) max by (instance) (instance_gpu:gpu_device_health:out_of_service)
    for: 2m
    keep_firing_for: 5m
    labels: { severity: critical }
    annotations:
      summary: >-
        {{ with $labels.gpu }}GPU {{ . }} on {{ $labels.instance }} needs
        {{- else }}Several GPUs on {{ $labels.instance }} need{{ end }}
        {{ if ge $value 50.0 }}replacing{{ else if ge $value 40.0 }}a reboot{{ else }}a reset{{ end }}
        {{- $problems := "max by (problem) (last_over_time(gpu_device_health_problem{instance=%q}[2m]) >= 30)" }}
        {{- range $i, $_ := printf $problems $labels.instance | query | sortByLabel "problem" }}
        {{- if $i }},{{ else }}:{{ end }} {{ .Labels.problem }}{{ end }}.
  # A narrow link shows only while the GPU works.
  - alert: GPUDegraded
    expr: 0 < last_over_time(instance_gpu:gpu_device_health:max[2m]) < 30
    for: 5m
    keep_firing_for: 30m
    labels: { severity: warning }
    annotations:
      summary: >-
        GPU {{ $labels.gpu }} on {{ $labels.instance }} needs
        {{ if ge $value 20.0 }}its job restarted{{ else }}looking at{{ end }}
        {{- $problems := "max by (problem) (last_over_time(gpu_device_health_problem{instance=%q, gpu=%q}[30m]))" }}
        {{- range $i, $_ := printf $problems $labels.instance $labels.gpu | query | sortByLabel "problem" }}
        {{- if $i }},{{ else }}:{{ end }} {{ .Labels.problem }}{{ end }}.
  # The exporter knows which codes harm a GPU, and those raise the two alerts above. This has the rest.
  - alert: GPUXID
    expr: |-
      max by (instance, gpu, uuid, xid) ${grown gpu_device_xid_code_errors_total}
      unless on (instance, gpu, xid)
        label_replace(last_over_time(gpu_device_health_problem[15m]), "xid", "$1", "problem", "xid_(.+)")
      unless on (instance, gpu) last_over_time(instance_gpu:gpu_device_health:out_of_service[15m])
    for: 1m # the count can be a reading ahead of the health
    labels: { severity: info }
    annotations:
      summary: >-
        GPU {{ $labels.gpu }} on {{ $labels.instance }} reported XID {{ $labels.xid }}, and needs nothing for it.
        {{- $users := "topk(3, max by (namespace, pod, hpc_job) (gpu_device_allocation_info{uuid=%q}))" }}
        {{- range printf $users $labels.uuid | query | sortByLabel "pod" }}{{ $labels := .Labels }} It is used by
        {{ with $labels.hpc_job }}job {{ . }}{{ else }}${place}{{ end }}.{{ end }}
  - alert: GPULinkErrors
    threshold: 100
    expr: |-
      60 * sum by (instance, gpu, link) (
        label_replace(rate(gpu_device_nvlink_errors_total[5m]), "link", "NVLink", "", "")
        or label_replace(rate(gpu_device_pcie_errors_total[5m]), "link", "PCIe", "", "")) > ${threshold}
      unless on (instance, gpu) last_over_time(gpu_device_health_problem{problem=~"(nvlink|pcie|fabric)_.*"}[30m])
      unless on (instance, gpu) instance_gpu:gpu_device_health:out_of_service
    for: 10m
    keep_firing_for: 5m
    labels: { severity: warning }
    annotations:
      summary: >-
        GPU {{ $labels.gpu }} on {{ $labels.instance }} has {{ printf "%.0f" $value }} {{ $labels.link }} errors
        a minute.
  # One cause sets several reasons.
  - alert: GPUThrottled
    threshold: 0.2
    expr: |-
      max by (instance, gpu) (
        avg_over_time(gpu_device_throttled{reason=~"thermal|hardware|hardware_thermal|power_brake"}[10m]))
      > ${threshold}
    for: 5m
    labels: { severity: warning }
    annotations:
      summary: >-
        GPU {{ $labels.gpu }} on {{ $labels.instance }} is slowed down by heat or by its power supply
        {{ humanizePercentage $value }} of the time.
  - alert: GPUAllocatedButIdle
    threshold: 0.01
    expr: |-
      count by (instance, namespace, pod, hpc_job) (
        max by (instance, namespace, pod, hpc_job, uuid) (last_over_time(gpu_device_allocation_info[2m]))
        and on (uuid) last_over_time(uuid:gpu_device_busy:ratio[2m]) < ${threshold})
    for: 1h
    labels: { severity: info }
    annotations:
      summary: >-
        {{ with $labels.hpc_job }}Job {{ . }}{{ else }}${place}{{ end }} leaves {{ $value }} of its GPUs on
        {{ $labels.instance }} idle.
