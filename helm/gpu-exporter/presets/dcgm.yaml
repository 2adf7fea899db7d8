# In dcgm-exporter's place. It takes XIDs 79, 119 and 120 from the kernel's log, which needs a privileged container.
dcgm:
  enabled: true
node:
  kernelLog: true
