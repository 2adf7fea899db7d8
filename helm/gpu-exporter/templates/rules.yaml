{{- $m := .Values.monitoring }}
{{- if $m.rules }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson $m.labels }}
  annotations: {{ toJson $m.annotations }}
spec:
  {{- include "rules" . | nindent 2 }}
{{- end }}
