# These Operators have no label for other clients of NVML. This one also goes off "true" before a driver upgrade, which
# moves the exporter off the node, though the Operator does not wait for that.
node:
  runtimeClassName: nvidia
  nodeSelector: { nvidia.com/gpu.deploy.dcgm-exporter: "true" }
