# The nodes of the GPU Operator's GPUCluster, whose GPUs are given out by DRA.
# The namespace needs the label resource.kubernetes.io/admin-access: "true".
# A claim that is held fails a driver upgrade, so this selects on a label that goes off "true" before one.
node:
  nodeSelector: { nvidia.com/gpu.deploy.dcgm-exporter-dra: "true" }
  dra: true
  adminClaim: true
  securityContext: { privileged: true }
