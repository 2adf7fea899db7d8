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
          .map(key, {"name": "GPULOG_WORKLOAD", "value": string(object.metadata.labels[key])})
    - name: named
      expression: 'size(variables.workload) > 0 ? [variables.workload[0]] : []'
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        # It is one patch, so that a pod gets all of it or none. A variable that a container sets itself stays.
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
          (object.spec.?hostNetwork.orValue(false) ? [JSONPatch{op: "remove", path: "/spec/initContainers/1/ports"}] : []) +
          {{- range list "env" "volumeMounts" }}
          object.spec.containers.transformList(i, c, !has(c.{{ . }}),
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/{{ . }}", value: []}) +
          {{- end }}
          {{- range $sidecar.volumeMounts }}
          object.spec.containers.transformList(i, c,
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/volumeMounts/-", value: {{ include "cel" . }}}) +
          {{- end }}
          {{- range $sidecar.env }}
          object.spec.containers.transformList(i, c, !c.?env.orValue([]).exists(own, own.name == {{ toJson .name }}),
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/env/-", value: {{ toJson . }}}) +
          {{- end }}
          object.spec.containers.transformList(i, c, size(variables.named) > 0 && !c.?env.orValue([]).exists(own, own.name == "GPULOG_WORKLOAD"),
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/env/-", value: variables.named[0]})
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
