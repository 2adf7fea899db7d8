apiVersion: v2
name: gpu-exporter
description: Kernel timers, device logs and NVML readings for Prometheus and OpenTelemetry
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
