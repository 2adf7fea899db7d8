# Each other file here is a group of rules, in which an alert may also have a `threshold`. templates/_rules.tpl puts
# that in the place of ${threshold}, and each piece below in the place of ${its name}, or of ${its name ARGUMENT}.
# It adds ${shortestWait}, the least of the thresholds of GPURanksWaiting, GPUHang and GPUDeadlock.

# The labels that tell pods and ranks apart. Outside Kubernetes, the instance does that alone.
pod: namespace, workload, pod, instance
rank: namespace, workload, pod, instance, rank
# Ranks belong together if they share a communicator, or if they have none and share a workload.
peers: namespace, workload, communicator

# The series of a counter that have grown in the last 10 minutes. increase() misses one that is born above zero, or
# grows while scrapes fail, so the value is also held against the last one from before. If there is none because an
# old exporter was not being scraped, its counts may be of any age, and are left out.
grown: |-
  (increase(ARGUMENT[10m]) > 0
    or last_over_time(ARGUMENT[10m]) > 0
    unless last_over_time(ARGUMENT[10m]) == last_over_time(ARGUMENT[30m] offset 10m)
    unless on (job, instance) (
      time() - last_over_time(process_start_time_seconds[2m]) > 600
      unless on (job, instance) last_over_time(gpu_exporter_build_info[30m] offset 10m)))

# The rest are for summaries. A pod's instance is its IP address, which is shown only for want of a name.
place: >-
  {{ if $labels.pod }}{{ with $labels.namespace }}{{ . }}/{{ end }}{{ $labels.pod }}
  {{- else }}{{ $labels.instance }}{{ end }}
ofRank: "{{ with $labels.rank }}Rank {{ . }} of {{ end }}"
# Sets $rank to the matchers of the alert's rank.
matchRank: >-
  {{- $rank := printf "namespace=%q, workload=%q, pod=%q, instance=%q, rank=%q"
  $labels.namespace $labels.workload $labels.pod $labels.instance $labels.rank }}
# Lines are looked up. As labels of an alert, they would restart it whenever a host moved.
lines: >-
  {{- range printf "topk(1, gpu_workload_stall_seconds{%s, line!=''})" $rank | query }} Its work was launched at
  {{ .Labels.line }}.{{ end }}
  {{- range printf "topk(1, gpu_workload_host_state{%s, line!=''})" $rank | query }} Its host is
  {{ if not (match "^after " .Labels.line) }}at {{ end }}{{ .Labels.line }}.{{ end }}
