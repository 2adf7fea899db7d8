{{- $sidecar := include "sidecar" . | fromYaml -}}
# Adds the sidecar to the first container of each workload. `go test ./test/deploy -update` writes it from the chart.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # A merge finds a container by its name, so the container has ours for the length of one patch.
  - target: { kind: Deployment|StatefulSet|DaemonSet|Job }
    patch: |-
      - { op: move, from: /spec/template/spec/containers/0/name, path: /spec/template/gpuExporterWas }
      - { op: add, path: /spec/template/spec/containers/0/name, value: gpu-exporter-workload }
  - target: { kind: Deployment|StatefulSet|DaemonSet|Job }
    patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: any }
      spec:
        template:
          metadata:
            labels: { gpu-exporter/inject: "true" }
          spec:
            {{- $container := dict "name" "gpu-exporter-workload" "env" $sidecar.env "volumeMounts" $sidecar.volumeMounts }}
            {{- dict "volumes" $sidecar.volumes "initContainers" $sidecar.initContainers "containers" (list $container) | toYaml | nindent 12 }}
  - target: { kind: Deployment|StatefulSet|DaemonSet|Job }
    patch: |-
      - { op: move, from: /spec/template/gpuExporterWas, path: /spec/template/spec/containers/0/name }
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
