{{- with include "policyVersion" . }}
{{- $sidecar := include "sidecar" $ | fromYaml }}
apiVersion: admissionregistration.k8s.io/{{ . }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ include "name" $ }}
  labels:
    {{- include "selector" $ | nindent 4 }}
spec:
  failurePolicy: Ignore # a pod that cannot get the sidecar still runs
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector:
      matchLabels: { gpu-exporter/inject: "true" }
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
  matchConditions:
    - name: names-are-free
      expression: >-
        !object.spec.?volumes.orValue([]).exists(v, v.name in ["gpulog", "gpulog-lib"]) &&
        !(object.spec.?initContainers.orValue([]) + object.spec.containers).exists(c,
          c.name in ["gpu-exporter", "gpu-exporter-install"] ||
          c.?volumeMounts.orValue([]).exists(m, m.mountPath in ["/var/run/gpulog", "/opt/gpulog"]))
  variables:
    - name: workload
      expression: >-
        ["gpu-exporter/workload", "app.kubernetes.io/name", "app", "training.kubeflow.org/job-name", "batch.kubernetes.io/job-name"]
          .filter(key, object.metadata.labels[?key].orValue("") != "")
          .map(key, {"name": "GPULOG_WORKLOAD", "value": object.metadata.labels[key]})
    - name: named
      expression: 'size(variables.workload) > 0 ? [variables.workload[0]] : []'
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        # On the host's network a declared port would keep a second such pod off the node.
        expression: >-
          (has(object.spec.volumes) ? [] : [JSONPatch{op: "add", path: "/spec/volumes", value: []}]) +
          (has(object.spec.initContainers) ? [] : [JSONPatch{op: "add", path: "/spec/initContainers", value: []}]) +
          [
            {{- range $sidecar.volumes }}
            JSONPatch{op: "add", path: "/spec/volumes/-", value: {{ include "cel" . }}},
            {{- end }}
            {{- range $i, $container := $sidecar.initContainers }}
            JSONPatch{op: "add", path: "/spec/initContainers/{{ $i }}", value: {{ include "cel" $container }}},
            {{- end }}
          ] +
          variables.named.map(e, JSONPatch{op: "add", path: "/spec/initContainers/1/env/-", value: e}) +
          (object.spec.?hostNetwork.orValue(false) ? [JSONPatch{op: "remove", path: "/spec/initContainers/1/ports"}] : [])
    - patchType: ApplyConfiguration
      applyConfiguration:
        # A variable that a container sets itself stays as it is.
        expression: >-
          Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{
            name: c.name,
            volumeMounts: {{ include "cel" $sidecar.volumeMounts }},
            env: ({{ toJson $sidecar.env }} + variables.named)
              .filter(e, !c.?env.orValue([]).exists(own, own.name == e.name))
              .map(e, Object.spec.containers.env{name: e.name, value: e.value})
          })}}
---
apiVersion: admissionregistration.k8s.io/{{ . }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ include "name" $ }}
  labels:
    {{- include "selector" $ | nindent 4 }}
spec:
  policyName: {{ include "name" $ }}
{{- end }}
