image:
  repository: ghcr.io/gpuexporter/gpu-exporter
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: [] # for the DaemonSet; a pod with the sidecar needs its own

# The DaemonSet, which reads NVML.
node:
  enabled: true
  interval: 5s
  args: []
  runtimeClassName: "" # nvidia, unless that runtime is the nodes' default
  priorityClassName: ""
  nodeSelector: {}
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists }
  podLabels: {}
  resources:
    requests: { cpu: 20m, memory: 64Mi }
    limits: { cpu: 500m, memory: 128Mi }
  # Each of these asks for more access.
  pods: true # which pod has which GPU: uid 0, and the kubelet's socket
  kubeletDir: /var/lib/kubelet
  dra: false # the devices of DRA claims: listing ResourceSlices
  processes: false # memory and utilisation by workload: the host's PIDs, and the names in /var/log/pods
  mig: false # all MIG instances: CAP_SYS_ADMIN
  kernelLog: false # XIDs from the kernel's log: a privileged container
  # A Secret with tls.crt and tls.key for /metrics, and the ca.crt and name that Prometheus checks.
  tls: { secretName: "", serverName: "" }

# dcgm-exporter's names, beside the native ones.
dcgm:
  enabled: false
  counters: "" # the text of a counters file, instead of the default fields
  fromComputeMajor: 0 # only on nodes whose nvidia.com/gpu.compute.major is this or more

# The sidecar, for pods with the label gpu-exporter/inject: "true".
sidecar:
  inject: auto # auto where the cluster has MutatingAdmissionPolicy, true, or false
  port: 9402
  args: []
  workloadEnv: {} # for the workload's containers, such as GPULOG_GRAPHS: nodes
  timers: light # counts every launch and times a sample; exact times them all, at a higher cost
  nvtx: false
  opencl: false
  volumeMiB: 256 # about 9 for each process that logs, and 4.3 for one that is only timed
  # Requests equal limits, so that a pod of the Guaranteed class stays in it.
  # The exporter is told its memory limit, and leaves out detail to stay within it.
  resources:
    requests: { cpu: 250m, memory: 128Mi }
    limits: { cpu: 250m, memory: 128Mi }

otlp:
  endpoint: "" # such as http://collector.monitoring:4318
  protocol: http/protobuf
  metrics: false
  env: [] # more of the containers' variables, such as OTEL_EXPORTER_OTLP_HEADERS

# Objects for the Prometheus Operator and for Grafana's dashboard sidecar.
monitoring:
  podMonitors: false
  nativeHistograms: false # for the percentile panels: Prometheus 3.8 or later, and PodMonitors that have scrapeNativeHistograms
  rules: false
  dashboards: false
  labels: {}
  interval: 15s
  dashboardLabels: { grafana_dashboard: "1" }
