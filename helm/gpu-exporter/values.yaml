image:
  repository: ghcr.io/gpuexporter/gpu-exporter
  tag: "" # the chart's appVersion
  digest: "" # such as sha256:..., which then counts and not the tag
  pullPolicy: IfNotPresent
  pullSecrets: [] # names; see sidecar.pullSecrets too

# Leaves the users of the chart's own pods to OpenShift, and lets the DaemonSet use its privileged constraint.
openshift: false

# The DaemonSet, which reads NVML.
node:
  enabled: true
  interval: 5s
  wholeNode: true # a GPU on the PCI bus that NVML lacks is missing; false if the pod is given only some
  args: []
  env: []
  runtimeClassName: "" # nvidia, unless that runtime is the nodes' default
  priorityClassName: ""
  nodeSelector: {}
  affinity: {}
  tolerations:
    - { key: nvidia.com/gpu, operator: Exists }
  annotations: {}
  podLabels: {}
  podAnnotations: {}
  extraVolumes: []
  extraVolumeMounts: []
  securityContext: {} # laid over the container's
  resources:
    requests: { cpu: 20m, memory: 64Mi }
    limits: { cpu: 500m, memory: 128Mi }
  # Each of these asks for more access.
  pods: true # which pod has which GPU: uid 0, and the kubelet's socket
  kubeletDir: /var/lib/kubelet
  podMetadata: false # the workload of each pod, for the counters of waste: listing pods
  dra: false # the devices of DRA claims: listing ResourceSlices
  adminClaim: false # the GPUs through DRA, where no runtime gives them: a claim with admin access
  processes: false # memory and utilisation by workload: the host's PIDs, and the names in /var/log/pods
  mig: false # all MIG instances: a privileged container
  kernelLog: auto # XIDs that NVML lacks, and SXids: a privileged container. auto is true with DCGM's names
  # A Secret with tls.crt and tls.key for /metrics, and the ca.crt and name that Prometheus checks.
  tls: { secretName: "", serverName: "" }

# A headless Service of the DaemonSet's pods, for scrapers that look for one.
service:
  enabled: false
  labels: {}
  annotations: {}

# Lets only these peers reach the DaemonSet's pods.
networkPolicy:
  enabled: false
  from: [] # such as [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]

# GPU-seconds and joules by state and owner.
waste:
  podLabels: [] # more labels for them, such as [team]. This turns node.podMetadata on

# dcgm-exporter's names, beside the native ones.
dcgm:
  enabled: false
  counters: "" # the text of a counters file, instead of the default fields
  fromComputeMajor: 0 # only on nodes whose nvidia.com/gpu.compute.major is this or more

# The sidecar, for pods and namespaces with the label gpu-exporter/inject: "true".
sidecar:
  inject: auto # auto where the cluster has MutatingAdmissionPolicy, true, or false
  checkImage: true # an install or upgrade first runs the image once, and fails if it cannot
  # A pod gets the sidecar only if it has one of these among its own. auto is image.pullSecrets, and [] asks for none.
  pullSecrets: auto
  gpuResources: ^nvidia\.com/ # in a namespace with the label, pods that ask for one of these, or have a DRA claim
  skipContainers: ^((istio|linkerd|consul|kuma)-.*|vault-agent(-init)?|queue-proxy|daprd)$
  port: 9402
  args: []
  env: [] # anyone who may read a pod can read these
  workloadEnv: {} # for the workload's containers, such as GPULOG_GRAPHS: nodes
  timers: light # counts every launch and times a sample; exact times them all, at a higher cost
  nvtx: false
  opencl: false
  nccl: true # counts collectives, unless the workload has a profiler plugin of its own
  blame: false # marks every launch, at about 1 µs each, so that a crash or a stall names one kernel
  volumeMiB: 256 # about 9 for each process that logs, and 4.3 for one that is only timed
  # How many scrapers a short Job waits for, though they have not found it yet. auto is 1 with monitoring.podMonitors,
  # and otherwise 0. Set 2 for a pair of Prometheus replicas.
  scrapers: auto
  securityContext: {} # laid over the containers'
  # Requests equal limits, so that a pod of the Guaranteed class stays in it. A quota on limits needs them too.
  # The exporter is told its memory limit, and leaves out detail to stay within it.
  resources:
    requests: { cpu: 250m, memory: 128Mi }
    limits: { cpu: 250m, memory: 128Mi }

otlp:
  endpoint: "" # such as http://collector.monitoring:4318
  protocol: http/protobuf
  metrics: false
  # More variables, such as OTEL_EXPORTER_OTLP_HEADERS. Sidecars get no value that may be a credential, and look for a
  # Secret in their own namespace.
  env: []

# Objects for the Prometheus Operator and for Grafana's dashboard sidecar.
monitoring:
  podMonitors: false
  nativeHistograms: false # for the percentile panels: Prometheus 3.8 or later, and PodMonitors that have scrapeNativeHistograms
  rules: false
  # Settings of single alerts, which docs/alerts.md lists: enabled, threshold, for, severity and labels, as in
  # {GPUHang: {threshold: 900, labels: {team: ml}}, GPUStarved: {enabled: false}}
  alerts: {}
  # The page of runbooks. An alert links to it with # and its own name in lower case.
  runbookURL: https://github.com/gpuexporter/gpu-exporter/blob/main/docs/alerts.md
  dashboards: false
  labels: {}
  annotations: {}
  interval: 15s
  # For each PodMonitor. A scrape with more samples than the limit fails; 0 is no limit.
  node: { sampleLimit: 0, relabelings: [], metricRelabelings: [] }
  sidecars: { sampleLimit: 20000, relabelings: [], metricRelabelings: [] }
  dashboardLabels: { grafana_dashboard: "1" }
  dashboardAnnotations: {}
