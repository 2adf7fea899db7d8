# kube-prometheus-stack takes only the monitors and rules that carry its release's name.
monitoring:
  podMonitors: true
  rules: true
  dashboards: true
  labels: { release: kube-prometheus-stack }
