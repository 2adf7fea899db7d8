{{- $m := .Values.monitoring }}
{{- if and $m.podMonitors .Values.node.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $m.labels }}
spec:
  selector:
    matchLabels:
      {{- include "selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ $m.interval }}
      honorLabels: true # pod and namespace then name the GPU's user, and not the exporter
      relabelings:
        - { sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance }
      {{- with .Values.node.tls }}
      {{- if .secretName }}
      scheme: https
      tlsConfig:
        serverName: {{ required "node.tls.serverName must give the name in the certificate" .serverName | quote }}
        ca: { secret: { name: {{ quote .secretName }}, key: ca.crt } }
      {{- end }}
      {{- end }}
{{- end }}
{{- if $m.podMonitors }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "name" . }}-sidecars
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $m.labels }}
spec:
  namespaceSelector: { any: true }
  {{- if $m.nativeHistograms }}
  scrapeNativeHistograms: true
  {{- end }}
  selector:
    matchLabels: { gpu-exporter/inject: "true" }
  podMetricsEndpoints:
    - port: gpu-exporter
      interval: {{ $m.interval }}
{{- end }}
{{- if $m.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $m.labels }}
spec:
  {{- .Files.Get "rules.yaml" | nindent 2 }}
{{- end }}
{{- if $m.dashboards }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "name" $ }}-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $.Release.Namespace }}
  labels: {{ toJson $m.dashboardLabels }}
data:
  gpu-exporter-{{ base $path }}: {{ $.Files.Get $path | quote }}
{{- end }}
{{- end }}
