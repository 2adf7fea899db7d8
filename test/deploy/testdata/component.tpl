{{- $sidecar := include "sidecar" (dict "root" . "pod" (include "sidecar.defaults" . | fromYaml)) | fromYaml -}}
# Adds the sidecar to the first container of each workload. `go test ./test/deploy -update` writes it from the chart.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  {{- range $kinds, $parents := dict "Deployment|StatefulSet|DaemonSet|Job" (list "spec" "template") "CronJob" (list "spec" "jobTemplate" "spec" "template") }}
  {{- $pod := printf "/%s" (join "/" $parents) }}
  # A merge finds a container by its name, so the container has ours for the length of one patch.
  - target: { kind: {{ $kinds }} }
    patch: |-
      - { op: move, from: {{ $pod }}/spec/containers/0/name, path: {{ $pod }}/gpuExporterWas }
      - { op: add, path: {{ $pod }}/spec/containers/0/name, value: gpu-exporter-workload }
  - target: { kind: {{ $kinds }} }
    patch: |-
      {{- $container := dict "name" "gpu-exporter-workload" "env" $sidecar.env "volumeMounts" $sidecar.volumeMounts }}
      {{- $spec := dict "volumes" $sidecar.volumes "initContainers" $sidecar.initContainers "containers" (list $container) }}
      {{- $patch := dict "metadata" (dict "labels" (dict "gpu-exporter/inject" "true")) "spec" $spec }}
      {{- range reverse $parents }}{{ $patch = dict . $patch }}{{ end }}
      apiVersion: {{ ternary "batch/v1" "apps/v1" (eq $kinds "CronJob") }}
      kind: {{ splitList "|" $kinds | first }}
      metadata: { name: any }
      {{- toYaml $patch | nindent 6 }}
  - target: { kind: {{ $kinds }} }
    patch: |-
      - { op: move, from: {{ $pod }}/gpuExporterWas, path: {{ $pod }}/spec/containers/0/name }
  {{- end }}
  - target: { kind: PyTorchJob }
    patch: |-
      {{- range list "Master" "Worker" }}
      {{- $pod := printf "/spec/pytorchReplicaSpecs/%s/template" . }}
      - { op: add, path: {{ $pod }}/metadata/labels/gpu-exporter~1inject, value: "true" }
      {{- range $list, $items := dict "volumes" $sidecar.volumes "initContainers" $sidecar.initContainers "containers/0/env" $sidecar.env "containers/0/volumeMounts" $sidecar.volumeMounts }}
      {{- range $i, $item := $items }}
      - { op: add, path: {{ $pod }}/spec/{{ $list }}/{{ $i }}, value: {{ toJson $item }} }
      {{- end }}
      {{- end }}
      {{- end }}
