{{- if and .Values.node.enabled .Values.service.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (include "selector" . | fromYaml) .Values.service.labels | toJson }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  clusterIP: None
  selector:
    {{- include "selector" . | nindent 4 }}
  ports: [{ name: metrics, port: 9400, targetPort: metrics }]
{{- end }}
{{- /* There is none for sidecars: selecting a tenant's pod would close all of its other ports. */}}
{{- if and .Values.node.enabled .Values.networkPolicy.enabled }}
{{- if not .Values.networkPolicy.from }}{{ fail "networkPolicy.from must name those who may scrape" }}{{ end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "selector" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson .Values.networkPolicy.from }}
      ports: [{ port: metrics }]
{{- end }}
