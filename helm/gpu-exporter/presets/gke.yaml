# GKE has no NVIDIA runtime. The driver's libraries are in a folder of the host, and only a privileged container sees
# the GPUs without taking one. The library is named by its path, since it may be installed after the exporter starts.
node:
  args: [--device.library=/usr/local/nvidia/lib64/libnvidia-ml.so.1]
  env: [{ name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64 }]
  securityContext: { privileged: true }
  extraVolumes:
    - { name: nvidia, hostPath: { path: /home/kubernetes/bin/nvidia } }
  extraVolumeMounts:
    - { name: nvidia, mountPath: /usr/local/nvidia, readOnly: true, mountPropagation: HostToContainer }
  tolerations: [{ operator: Exists }]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{ key: cloud.google.com/gke-accelerator, operator: Exists }]
