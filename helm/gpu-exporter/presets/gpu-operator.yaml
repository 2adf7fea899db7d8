# A driver cannot be unloaded while an NVML client runs. Before an upgrade the GPU Operator takes this
# label off "true", which moves the exporter off the node until the new driver is up.
node:
  runtimeClassName: nvidia
  nodeSelector: { nvidia.com/gpu.deploy.dcgm-exporter: "true" }
