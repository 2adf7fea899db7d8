# The GPU Operator from 26.7, with its runtime class.
# A driver cannot be unloaded while an NVML client runs. Before an upgrade the Operator takes this label off "true",
# and waits for the pods that select on it to leave the node.
node:
  runtimeClassName: nvidia
  nodeSelector: { nvidia.com/gpu.deploy.client: "true" }
