{{- define "name" -}}
{{ ternary .Release.Name (printf "%s-gpu-exporter" .Release.Name) (contains "gpu-exporter" .Release.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{- define "selector" -}}
app.kubernetes.io/name: gpu-exporter
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "image" -}}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- with .Values.image.digest }}{{ $image = printf "%s@%s" $image . }}{{ end -}}
image: {{ quote $image }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* A pod's imagePullSecrets, from a list of names. */}}
{{- define "pullSecrets" -}}
imagePullSecrets: [{{ range $i, $name := . }}{{ if $i }}, {{ end }}{ name: {{ quote $name }} }{{ end }}]
{{- end }}

{{/* A container's security context, without its user. */}}
{{- define "unprivileged" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
seccompProfile: { type: RuntimeDefault }
{{- end }}

{{/* The user of the chart's own pods. The image's is root, as dcgm-exporter's is. */}}
{{- define "ownUser" -}}
{{- if and (.Capabilities.APIVersions.Has "security.openshift.io/v1") (not .Values.openshift) }}
{{- fail "this cluster is OpenShift: add presets/openshift.yaml, or set openshift=true" }}
{{- end }}
{{- if not .Values.openshift -}}
runAsNonRoot: true
runAsUser: 65532
runAsGroup: 65532
{{- end }}
{{- end }}

{{/* "true" if the DaemonSet needs root. */}}
{{- define "nodeIsRoot" -}}
{{- $kernelLog := include "node.readsKernelLog" . }}
{{- with .Values.node }}{{ if or .pods .processes .mig $kernelLog .securityContext.privileged }}true{{ end }}{{ end }}
{{- end }}

{{/* The variables of both kinds of exporter. */}}
{{- define "env" -}}
- { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
- { name: POD_UID, valueFrom: { fieldRef: { fieldPath: metadata.uid } } }
{{- with .Values.otlp }}
{{- if .endpoint }}
- { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
- { name: POD_NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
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
{{- end }}
{{- end }}

{{- define "memoryLimitVariable" -}}
{ name: GPU_EXPORTER_MEMORY_LIMIT, valueFrom: { resourceFieldRef: { resource: limits.memory, divisor: "1" } } }
{{- end }}
