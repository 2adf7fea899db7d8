apiVersion: 1
providers:
  - { name: gpu-exporter, options: { path: /var/lib/grafana/dashboards } }
