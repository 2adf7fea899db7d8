# DCGM's names come from this exporter on Hopper and later. Keep dcgm-exporter on the older nodes,
# for its profiling fields, with an affinity for nvidia.com/gpu.compute.major Lt 9.
dcgm:
  enabled: true
  fromComputeMajor: 9
