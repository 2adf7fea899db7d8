# DCGM's names come from this exporter on Hopper and later. Keep dcgm-exporter on the older nodes, for its profiling
# fields: with an affinity for nvidia.com/gpu.compute.major Lt 9, or under the GPU Operator from 26.7 by giving the newer
# nodes the label nvidia.com/gpu.deploy.dcgm-exporter=false.
dcgm:
  enabled: true
  fromComputeMajor: 9
