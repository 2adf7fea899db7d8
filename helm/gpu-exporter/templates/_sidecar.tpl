{{/* All that a pod gains. The admission policy and deploy/kustomize are both made from it. */}}
{{- define "sidecar" -}}
{{- $s := .Values.sidecar -}}
volumes:
  - { name: gpulog, emptyDir: { medium: Memory, sizeLimit: {{ int $s.volumeMiB }}Mi } }
  - { name: gpulog-lib, emptyDir: { sizeLimit: 16Mi } }
initContainers:
  # It ends before the workload starts, so the library is in place by then.
  - name: gpu-exporter-install
    {{- include "image" . | nindent 4 }}
    args: [install, --best-effort, --shared-dir=/var/run/gpulog/logs, /opt/gpulog]
    env: [{ name: NVIDIA_VISIBLE_DEVICES, value: void }]
    resources: {{ toJson $s.resources }}
    securityContext:
      {{- include "unprivileged" . | nindent 6 }}
    volumeMounts:
      - { name: gpulog, mountPath: /var/run/gpulog }
      - { name: gpulog-lib, mountPath: /opt/gpulog }
  # It has no probes, since any could keep the pod from starting or from being ready.
  - name: gpu-exporter
    {{- include "image" . | nindent 4 }}
    restartPolicy: Always
    args: {{ concat (list "serve" "--sidecar" "--dir=/var/run/gpulog/logs" (printf "--web.listen-address=:%d" (int $s.port))) $s.args | toJson }}
    ports: [{ name: gpu-exporter, containerPort: {{ int $s.port }} }]
    env:
      - { name: NVIDIA_VISIBLE_DEVICES, value: void }
      - { name: GPULOG_DIR, value: /var/run/gpulog/logs } # for `gpu-exporter control`
      {{- include "env" . | nindent 6 }}
    resources: {{ toJson $s.resources }}
    securityContext:
      {{- include "unprivileged" . | nindent 6 }}
    volumeMounts:
      - { name: gpulog, mountPath: /var/run/gpulog }
# For each of the workload's containers. LD_PRELOAD is not needed, so the image's own stays in force.
volumeMounts:
  - { name: gpulog, mountPath: /var/run/gpulog }
  - { name: gpulog-lib, mountPath: /opt/gpulog, readOnly: true }
{{- $library := "/opt/gpulog/lib/libgpulog.so" }}
{{- $env := dict "GPULOG_DIR" "/var/run/gpulog/logs" "GPULOG_BUDGET" (int $s.volumeMiB | add -1 | toString) "CUDA_INJECTION64_PATH" $library }}
{{- /* Light is the library's default. Naming it would also make `gpu-exporter run` light inside the pod. */}}
{{- if eq (toString $s.timers) "exact" }}{{ $_ := set $env "GPULOG_MODE" "exact" }}{{ end }}
{{- if $s.nvtx }}{{ $_ := set $env "NVTX_INJECTION64_PATH" $library }}{{ end }}
{{- if $s.opencl }}{{ $_ := set $env "OPENCL_LAYERS" $library }}{{ end }}
env:
{{- range $name, $value := merge (deepCopy $s.workloadEnv) $env }}
  - { name: {{ quote $name }}, value: {{ quote $value }} }
{{- end }}
{{- end }}

{{/* The version of MutatingAdmissionPolicy to use, or nothing. */}}
{{- define "policyVersion" -}}
{{- $found := "" }}
{{- range list "v1beta1" "v1" }}
{{- if $.Capabilities.APIVersions.Has (printf "admissionregistration.k8s.io/%s/MutatingAdmissionPolicy" .) }}{{ $found = . }}{{ end }}
{{- end }}
{{- if and (eq (toString .Values.sidecar.inject) "true") (not $found) }}
{{- fail "sidecar.inject is true, but this cluster has no MutatingAdmissionPolicy: turn that API on, or use deploy/kustomize" }}
{{- end }}
{{- if .Values.sidecar.inject }}{{ $found }}{{ end }}
{{- end }}
