{{- $m := .Values.monitoring }}
{{- if and $m.podMonitors .Values.node.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $m.labels }}
  annotations: {{ toJson $m.annotations }}
spec:
  selector:
    matchLabels:
      {{- include "selector" . | nindent 6 }}
  sampleLimit: {{ int $m.node.sampleLimit }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ $m.interval }}
      honorLabels: true # pod and namespace then name the GPU's user, and not the exporter
      relabelings:
        - { sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance }
        - { action: labeldrop, regex: namespace|pod|container } # or a free GPU would get the exporter's
        {{- range $m.node.relabelings }}
        - {{ toJson . }}
        {{- end }}
      metricRelabelings: {{ toJson $m.node.metricRelabelings }}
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
  annotations: {{ toJson $m.annotations }}
spec:
  namespaceSelector: { any: true }
  {{- if $m.nativeHistograms }}
  scrapeNativeHistograms: true
  {{- end }}
  selector:
    matchLabels: { gpu-exporter/inject: "true" }
  sampleLimit: {{ int $m.sidecars.sampleLimit }}
  podMetricsEndpoints:
    # It names no port, since a sidecar on the host's network declares none. An annotation has that one's.
    - interval: {{ $m.interval }}
      relabelings:
        - { action: keep, sourceLabels: [__meta_kubernetes_pod_container_name], regex: gpu-exporter }
        - { targetLabel: endpoint, replacement: gpu-exporter }
        {{- range $ip, $address := dict "[^:]+" "$1:$2" ".*:.*" "[$1]:$2" }}
        - sourceLabels:
            - __meta_kubernetes_pod_container_port_number
            - __meta_kubernetes_pod_ip
            - __meta_kubernetes_pod_annotation_gpu_exporter_port
          regex: ";({{ $ip }});([0-9]+)"
          targetLabel: __address__
          replacement: {{ quote $address }}
        {{- end }}
        # A portless container of that name, with no annotation either, is not ours.
        - { action: keep, sourceLabels: [__address__], regex: "([^:]+|.+\\]):[0-9]+" }
        - sourceLabels: [__meta_kubernetes_pod_container_port_number, __meta_kubernetes_pod_uid]
          regex: ;(.+)
          targetLabel: __param_pod
        # Sidecars on one host have one address, which cannot tell them apart.
        - sourceLabels: [__meta_kubernetes_pod_container_port_number, __address__, __meta_kubernetes_namespace, __meta_kubernetes_pod_name]
          regex: ;(.+);(.+);(.+)
          targetLabel: instance
          replacement: $1/$2/$3
        {{- range $m.sidecars.relabelings }}
        - {{ toJson . }}
        {{- end }}
      metricRelabelings: {{ toJson $m.sidecars.metricRelabelings }}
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
  annotations: {{ toJson $m.dashboardAnnotations }}
data:
  gpu-exporter-{{ base $path }}: {{ $.Files.Get $path | quote }}
{{- end }}
{{- end }}
