# `go test ./test/deploy -update` writes this from the chart.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: gpu-exporter
  labels:
    app.kubernetes.io/name: gpu-exporter
    app.kubernetes.io/instance: gpu-exporter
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
            JSONPatch{op: "add", path: "/spec/volumes/-", value: dyn({"emptyDir": dyn({"medium": dyn("Memory"), "sizeLimit": dyn("256Mi")}), "name": dyn("gpulog")})},
            JSONPatch{op: "add", path: "/spec/volumes/-", value: dyn({"emptyDir": dyn({"sizeLimit": dyn("16Mi")}), "name": dyn("gpulog-lib")})},
            JSONPatch{op: "add", path: "/spec/initContainers/0", value: dyn({"args": dyn([dyn("install"), dyn("--best-effort"), dyn("--shared-dir=/var/run/gpulog/logs"), dyn("/opt/gpulog")]), "env": dyn([dyn({"name": dyn("NVIDIA_VISIBLE_DEVICES"), "value": dyn("void")})]), "image": dyn("ghcr.io/gpuexporter/gpu-exporter:0.1.0"), "imagePullPolicy": dyn("IfNotPresent"), "name": dyn("gpu-exporter-install"), "resources": dyn({"limits": dyn({"cpu": dyn("250m"), "memory": dyn("128Mi")}), "requests": dyn({"cpu": dyn("250m"), "memory": dyn("128Mi")})}), "securityContext": dyn({"allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": dyn([dyn("ALL")])}), "readOnlyRootFilesystem": dyn(true), "runAsGroup": dyn(65532), "runAsNonRoot": dyn(true), "runAsUser": dyn(65532), "seccompProfile": dyn({"type": dyn("RuntimeDefault")})}), "volumeMounts": dyn([dyn({"mountPath": dyn("/var/run/gpulog"), "name": dyn("gpulog")}), dyn({"mountPath": dyn("/opt/gpulog"), "name": dyn("gpulog-lib")})])})},
            JSONPatch{op: "add", path: "/spec/initContainers/1", value: dyn({"args": dyn([dyn("serve"), dyn("--sidecar"), dyn("--dir=/var/run/gpulog/logs"), dyn("--web.listen-address=:9402")]), "env": dyn([dyn({"name": dyn("NVIDIA_VISIBLE_DEVICES"), "value": dyn("void")}), dyn({"name": dyn("GPULOG_DIR"), "value": dyn("/var/run/gpulog/logs")}), dyn({"name": dyn("NODE_NAME"), "valueFrom": dyn({"fieldRef": dyn({"fieldPath": dyn("spec.nodeName")})})}), dyn({"name": dyn("GPU_EXPORTER_MEMORY_LIMIT"), "valueFrom": dyn({"resourceFieldRef": dyn({"divisor": dyn("1"), "resource": dyn("limits.memory")})})})]), "image": dyn("ghcr.io/gpuexporter/gpu-exporter:0.1.0"), "imagePullPolicy": dyn("IfNotPresent"), "name": dyn("gpu-exporter"), "ports": dyn([dyn({"containerPort": dyn(9402), "name": dyn("gpu-exporter")})]), "resources": dyn({"limits": dyn({"cpu": dyn("250m"), "memory": dyn("128Mi")}), "requests": dyn({"cpu": dyn("250m"), "memory": dyn("128Mi")})}), "restartPolicy": dyn("Always"), "securityContext": dyn({"allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": dyn([dyn("ALL")])}), "readOnlyRootFilesystem": dyn(true), "runAsGroup": dyn(65532), "runAsNonRoot": dyn(true), "runAsUser": dyn(65532), "seccompProfile": dyn({"type": dyn("RuntimeDefault")})}), "volumeMounts": dyn([dyn({"mountPath": dyn("/var/run/gpulog"), "name": dyn("gpulog")})])})},
          ] +
          variables.named.map(e, JSONPatch{op: "add", path: "/spec/initContainers/1/env/-", value: e}) +
          (object.spec.?hostNetwork.orValue(false) ? [JSONPatch{op: "remove", path: "/spec/initContainers/1/ports"}] : []) +
          object.spec.containers.transformList(i, c, !has(c.env),
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/env", value: []}) +
          object.spec.containers.transformList(i, c, !has(c.volumeMounts),
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/volumeMounts", value: []}) +
          object.spec.containers.transformList(i, c,
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/volumeMounts/-", value: dyn({"mountPath": dyn("/var/run/gpulog"), "name": dyn("gpulog")})}) +
          object.spec.containers.transformList(i, c,
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/volumeMounts/-", value: dyn({"mountPath": dyn("/opt/gpulog"), "name": dyn("gpulog-lib"), "readOnly": dyn(true)})}) +
          object.spec.containers.transformList(i, c, !c.?env.orValue([]).exists(own, own.name == "CUDA_INJECTION64_PATH"),
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/env/-", value: {"name":"CUDA_INJECTION64_PATH","value":"/opt/gpulog/lib/libgpulog.so"}}) +
          object.spec.containers.transformList(i, c, !c.?env.orValue([]).exists(own, own.name == "GPULOG_BUDGET"),
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/env/-", value: {"name":"GPULOG_BUDGET","value":"255"}}) +
          object.spec.containers.transformList(i, c, !c.?env.orValue([]).exists(own, own.name == "GPULOG_DIR"),
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/env/-", value: {"name":"GPULOG_DIR","value":"/var/run/gpulog/logs"}}) +
          object.spec.containers.transformList(i, c, size(variables.named) > 0 && !c.?env.orValue([]).exists(own, own.name == "GPULOG_WORKLOAD"),
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/env/-", value: variables.named[0]})
---
# Source: gpu-exporter/templates/injection.yaml
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: gpu-exporter
  labels:
    app.kubernetes.io/name: gpu-exporter
    app.kubernetes.io/instance: gpu-exporter
spec:
  policyName: gpu-exporter
