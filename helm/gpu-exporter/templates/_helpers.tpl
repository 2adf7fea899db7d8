{{- define "name" -}}
{{ ternary .Release.Name (printf "%s-gpu-exporter" .Release.Name) (contains "gpu-exporter" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "selector" -}}
app.kubernetes.io/name: gpu-exporter
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* OpenShift gives each pod a user from its namespace's range, and rejects a pod that asks for another. */}}
{{- define "unprivileged" -}}
{{ if not (.Capabilities.APIVersions.Has "security.openshift.io/v1") -}}
runAsNonRoot: true
runAsUser: 65532
runAsGroup: 65532
{{ end -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
seccompProfile: { type: RuntimeDefault }
{{- end }}

{{/* The variables of both kinds of exporter. */}}
{{- define "env" -}}
- { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
- { name: GPU_EXPORTER_MEMORY_LIMIT, valueFrom: { resourceFieldRef: { resource: limits.memory, divisor: "1" } } }
{{- with .Values.otlp }}
{{- if .endpoint }}
- { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
- { name: POD_NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
- { name: POD_UID, valueFrom: { fieldRef: { fieldPath: metadata.uid } } }
- name: OTEL_RESOURCE_ATTRIBUTES
  value: k8s.pod.name=$(POD_NAME),k8s.namespace.name=$(POD_NAMESPACE),k8s.pod.uid=$(POD_UID),k8s.node.name=$(NODE_NAME)
- { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote .endpoint }} }
- { name: OTEL_EXPORTER_OTLP_PROTOCOL, value: {{ quote .protocol }} }
{{- if .metrics }}
- { name: OTEL_METRICS_EXPORTER, value: otlp }
{{- end }}
{{- else if .metrics }}
{{- fail "otlp.metrics needs otlp.endpoint" }}
{{- end }}
{{- range .env }}
- {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* Any value as a CEL expression. dyn() lets one map hold values of different types. */}}
{{- define "cel" -}}
{{- if kindIs "map" . -}}
dyn({ {{- range $i, $key := keys . | sortAlpha }}{{ if $i }}, {{ end }}{{ toJson $key }}: {{ include "cel" (get $ $key) }}{{ end -}} })
{{- else if kindIs "slice" . -}}
dyn([ {{- range $i, $item := . }}{{ if $i }}, {{ end }}{{ include "cel" $item }}{{ end -}} ])
{{- else -}}
dyn({{ toJson . }})
{{- end -}}
{{- end }}
