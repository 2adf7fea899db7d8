monitoring:
  runbookURL: https://wiki.example/gpus
  alerts:
    GPUHang: { threshold: 60, for: 0s, severity: page, labels: { team: ml } }
    GPUKernelStuck: { enabled: false }
    GPUStall: { threshold: 600 }
