{{/*
The version of MutatingAdmissionPolicy to use, or nothing. `helm template` has no cluster to ask, which shows in that it
knows of no kinds at all. It goes by --kube-version.
*/}}
{{- define "policyVersion" -}}
{{- $found := "" }}
{{- if not (.Capabilities.APIVersions.Has "apps/v1/DaemonSet") }}
{{- if semverCompare ">=1.34.0-0" .Capabilities.KubeVersion.Version }}{{ $found = "v1beta1" }}{{ end }}
{{- if semverCompare ">=1.36.0-0" .Capabilities.KubeVersion.Version }}{{ $found = "v1" }}{{ end }}
{{- end }}
{{- range list "v1beta1" "v1" }}
{{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}{{ $found = . }}{{ end }}
{{- end }}
{{- if and (eq (toString .Values.sidecar.inject) "true") (not $found) }}
{{- fail "sidecar.inject is true, but this cluster has no MutatingAdmissionPolicy: turn that API on, or use deploy/kustomize" }}
{{- end }}
{{- if .Values.sidecar.inject }}{{ $found }}{{ end }}
{{- end }}

{{/*
Any value as a CEL expression. dyn() lets one map hold values of different types.
A map with the one key "cel" is an expression already.
*/}}
{{- define "cel" -}}
{{- if and (kindIs "map" .) (hasKey . "cel") -}}
dyn({{ .cel }})
{{- else if kindIs "map" . -}}
dyn({ {{- range $i, $key := keys . | sortAlpha }}{{ if $i }}, {{ end }}{{ toJson $key }}: {{ include "cel" (get $ $key) }}{{ end -}} })
{{- else if kindIs "slice" . -}}
dyn([ {{- range $i, $item := . }}{{ if $i }}, {{ end }}{{ include "cel" $item }}{{ end -}} ])
{{- else -}}
dyn({{ toJson . }})
{{- end -}}
{{- end }}
