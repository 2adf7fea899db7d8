apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /var/lib/rig/volume-plugins
resolvConf: ""
clusterDNS: [10.96.0.10] # nothing is there, but with none every pod gets warnings

# Rootless, and with no cgroups.
featureGates: { KubeletInUserNamespace: true }
cgroupsPerQOS: false
enforceNodeAllocatable: []
makeIPTablesUtilChains: false

# The state of the host must not evict pods, or remove images that cannot be pulled again.
failSwapOn: false
evictionHard: { memory.available: "0%" }
imageGCHighThresholdPercent: 100

# The API server has no certificate for the kubelet. Only the node's own network reaches it.
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }

nodeStatusUpdateFrequency: 2s
