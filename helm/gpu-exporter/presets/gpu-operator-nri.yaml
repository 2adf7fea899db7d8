# The GPU Operator with cdi.nriPluginEnabled, which has no runtime class.
# Install into the Operator's namespace, or add this one to NRI_MANAGEMENT_CDI_DEVICE_NAMESPACES in its toolkit.env.
node:
  nodeSelector: { nvidia.com/gpu.deploy.client: "true" }
  podAnnotations: { nvidia.cdi.k8s.io/container.gpu-exporter: management.nvidia.com/gpu=all }
