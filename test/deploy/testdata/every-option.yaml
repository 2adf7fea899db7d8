image: { digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef" }
node:
  dra: true
  processes: true
  mig: true
  kernelLog: true
  tls: { secretName: s, serverName: "n" }
  env: [{ name: EXTRA, value: "1" }]
  annotations: { on-daemonset: "1" }
  podAnnotations: { on-pod: "1" }
  extraVolumes: [{ name: extra, emptyDir: {} }]
  extraVolumeMounts: [{ name: extra, mountPath: /extra }]
  securityContext: { runAsGroup: 7 }
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{ matchExpressions: [{ key: pool, operator: Exists }] }]
service: { enabled: true, annotations: { on-service: "1" } }
networkPolicy: { enabled: true, from: [{ podSelector: { matchLabels: { scraper: "1" } } }] }
sidecar:
  timers: exact
  nvtx: true
  nccl: false
  blame: true
  opencl: true
  scrapers: 2
  workloadEnv: { GPULOG_GRAPHS: nodes }
  securityContext: { runAsUser: 4321 }
  resources: { requests: { cpu: 1, memory: 256Mi }, limits: { cpu: null } }
monitoring:
  annotations: { on-monitor: "1" }
  dashboardAnnotations: { grafana_folder: GPUs }
  node:
    sampleLimit: 111
    relabelings: [{ targetLabel: a, replacement: node-target }]
    metricRelabelings: [{ targetLabel: b, replacement: node-metric }]
  sidecars:
    sampleLimit: 222
    relabelings: [{ targetLabel: a, replacement: sidecar-target }]
    metricRelabelings: [{ targetLabel: b, replacement: sidecar-metric }]
waste: { podLabels: [team, example.com/project] }
