{{- define "library" }}/.gpulog/library/lib/libgpulog.so{{ end }}

{{/* What may differ from pod to pod, as the chart's values have it. */}}
{{- define "sidecar.defaults" -}}
{{- $s := .Values.sidecar -}}
workload: ""
port: {{ int $s.port | quote }}
ports: [{ name: gpu-exporter, containerPort: {{ int $s.port }} }]
sharedAs: ""
volumeSize: {{ int $s.volumeMiB }}Mi
budget: {{ sub (int $s.volumeMiB) 1 | quote }}
# Light is the library's default. Naming it would also make `gpu-exporter run` light inside the pod.
mode: {{ ternary "exact" "" (eq $s.timers "exact") | quote }}
nvtx: {{ ternary (include "library" .) "" $s.nvtx | quote }}
opencl: {{ ternary (include "library" .) "" $s.opencl | quote }}
blame: {{ ternary "1" "" $s.blame | quote }}
# The library offers itself to NCCL. NCCL_PROFILER_PLUGIN here would override the image's own plugin.
nccl: {{ ternary "" "off" $s.nccl | quote }}
resources: {{ toJson $s.resources }}
memoryLimit: {{ include "memoryLimitVariable" . }}
user: 65532
group: 65532
{{- end }}

{{/*
All that a pod gains. The admission policy and deploy/kustomize are both made from it.
It takes the chart as root, and as pod the keys of sidecar.defaults.
*/}}
{{- define "sidecar" -}}
{{- $s := .root.Values.sidecar -}}
{{- $security := include "unprivileged" . | fromYaml }}
{{- $security = mergeOverwrite $security (dict "runAsNonRoot" true "runAsUser" .pod.user "runAsGroup" .pod.group) $s.securityContext }}
{{- /* No folder above these mounts can be a volume of the pod's own, which might be read-only. */}}
{{- $shared := dict "name" "gpulog" "mountPath" "/.gpulog/shared" }}
{{- $library := dict "name" "gpulog-lib" "mountPath" "/.gpulog/library" }}
{{- $logs := "/.gpulog/shared/logs" }}
{{- /* Kubernetes mounts the pod's API token in each container that has nothing else there. */}}
{{- $noToken := dict "name" "gpulog-lib" "mountPath" "/var/run/secrets/kubernetes.io/serviceaccount" "readOnly" true -}}
volumes:
  - { name: gpulog, emptyDir: { medium: Memory, sizeLimit: {{ toJson .pod.volumeSize }} } }
  - { name: gpulog-lib, emptyDir: { sizeLimit: 16Mi } }
initContainers:
  # It ends before the workload starts, so the library is in place by then.
  - name: gpu-exporter-install
    {{- include "image" .root | nindent 4 }}
    args: [install, --best-effort, --shared-dir={{ $logs }}, {{ $library.mountPath }}]
    env: [{ name: NVIDIA_VISIBLE_DEVICES, value: void }]
    resources: {{ toJson .pod.resources }}
    securityContext: {{ toJson $security }}
    volumeMounts: {{ list $shared $library $noToken | toJson }}
  # It has no probes, since any could keep the pod from starting or from being ready.
  - name: gpu-exporter
    {{- include "image" .root | nindent 4 }}
    restartPolicy: Always
    args: {{ concat (list "serve" "--sidecar" "--web.listen-address=:$(GPU_EXPORTER_PORT)") $s.args | toJson }}
    ports: {{ toJson .pod.ports }}
    env:
      {{- include "env" .root | nindent 6 }}
      - { name: NVIDIA_VISIBLE_DEVICES, value: void }
      - { name: GPULOG_DIR, value: {{ $logs }} }
      - { name: GPULOG_WORKLOAD, value: {{ toJson .pod.workload }} }
      - { name: GPU_EXPORTER_PORT, value: {{ toJson .pod.port }} }
      - { name: GPU_EXPORTER_SHARED_AS, value: {{ toJson .pod.sharedAs }} }
      - { name: GPU_EXPORTER_SIDECAR_URL, value: "http://127.0.0.1:$(GPU_EXPORTER_PORT)/metrics?pod=$(POD_UID)" }
      - { name: GPU_EXPORTER_SCRAPERS, value: {{ include "sidecar.scrapers" .root | quote }} }
      - { name: GPU_EXPORTER_SCRAPE_INTERVAL, value: {{ .root.Values.monitoring.interval }} }
      - {{ toJson .pod.memoryLimit }}
      {{- include "sidecar.moreEnv" .root | nindent 6 }}
    resources: {{ toJson .pod.resources }}
    securityContext: {{ toJson $security }}
    volumeMounts: {{ list $shared $noToken | toJson }}
# For each of the workload's containers. LD_PRELOAD is not needed, so the image's own stays in force.
volumeMounts: {{ list $shared (merge (dict "readOnly" true) $library) | toJson }}
{{- $env := dict "GPULOG_DIR" $logs "GPULOG_BUDGET" .pod.budget "GPULOG_WORKLOAD" .pod.workload "GPULOG_MODE" .pod.mode }}
{{- $_ := set $env "CUDA_INJECTION64_PATH" (include "library" .) }}
{{- $_ := set $env "NVTX_INJECTION64_PATH" .pod.nvtx }}
{{- $_ := set $env "OPENCL_LAYERS" .pod.opencl }}
{{- $_ := set $env "GPULOG_BLAME" .pod.blame }}
{{- $_ := set $env "GPULOG_NCCL" .pod.nccl }}
{{- range $name, $value := $s.workloadEnv }}{{ $_ := set $env $name $value }}{{ end }}
env:
{{- range $name, $value := $env }}
{{- if $value }}
  - { name: {{ quote $name }}, value: {{ toJson $value }} }
{{- end }}
{{- end }}
{{- end }}

{{- define "sidecar.scrapers" -}}
{{- $scrapers := toString .Values.sidecar.scrapers }}
{{- ternary (ternary "1" "0" .Values.monitoring.podMonitors) $scrapers (eq $scrapers "auto") }}
{{- end }}

{{/* The names of which a pod needs one, as JSON. */}}
{{- define "sidecar.pullSecrets" -}}
{{- $names := .Values.sidecar.pullSecrets }}
{{- ternary .Values.image.pullSecrets $names (kindIs "string" $names) | toJson }}
{{- end }}

{{/*
The sidecar's part of otlp.env, and sidecar.env. Tenants can read their pods, so a value from otlp.env goes there only
if it is a setting of OpenTelemetry that holds no credential. A reference is made optional, since a pod whose
namespace lacks what it names would not start.
*/}}
{{- define "sidecar.moreEnv" -}}
{{- $password := "://[^/]*@" }}
{{- if regexMatch $password .Values.otlp.endpoint }}
{{- fail "otlp.endpoint has a password, which every pod with the sidecar would show: put it in OTEL_EXPORTER_OTLP_HEADERS" }}
{{- end }}
{{- $variables := list }}
{{- range .Values.otlp.env }}
{{- $isSetting := and (hasPrefix "OTEL_" .name) (not (contains "HEADERS" .name)) }}
{{- if or .valueFrom (and $isSetting (not (regexMatch $password (toString .value)))) }}
{{- $variables = append $variables . }}
{{- end }}
{{- end }}
{{- range deepCopy (concat $variables .Values.sidecar.env) }}
{{- range pick (.valueFrom | default dict) "secretKeyRef" "configMapKeyRef" }}{{ $_ := set . "optional" true }}{{ end }}
- {{ toJson . }}
{{- end }}
{{- end }}
