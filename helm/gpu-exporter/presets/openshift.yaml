# SELinux keeps any other container from the kubelet's socket. Add a preset for the GPU Operator too.
openshift: true
node:
  securityContext: { privileged: true }
