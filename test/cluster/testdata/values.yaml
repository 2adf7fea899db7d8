# The values of every release in these tests.
image:
  repository: localhost/gpu-exporter
  tag: first
monitoring:
  podMonitors: true
  rules: true
  interval: 3s
