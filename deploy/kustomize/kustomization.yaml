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
            containers:
            - env:
              - name: CUDA_INJECTION64_PATH
                value: /opt/gpulog/lib/libgpulog.so
              - name: GPULOG_BUDGET
                value: "255"
              - name: GPULOG_DIR
                value: /var/run/gpulog/logs
              name: gpu-exporter-workload
              volumeMounts:
              - mountPath: /var/run/gpulog
                name: gpulog
              - mountPath: /opt/gpulog
                name: gpulog-lib
                readOnly: true
            initContainers:
            - args:
              - install
              - --best-effort
              - --shared-dir=/var/run/gpulog/logs
              - /opt/gpulog
              env:
              - name: NVIDIA_VISIBLE_DEVICES
                value: void
              image: ghcr.io/gpuexporter/gpu-exporter:0.1.0
              imagePullPolicy: IfNotPresent
              name: gpu-exporter-install
              resources:
                limits:
                  cpu: 250m
                  memory: 128Mi
                requests:
                  cpu: 250m
                  memory: 128Mi
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop:
                  - ALL
                readOnlyRootFilesystem: true
                runAsGroup: 65532
                runAsNonRoot: true
                runAsUser: 65532
                seccompProfile:
                  type: RuntimeDefault
              volumeMounts:
              - mountPath: /var/run/gpulog
                name: gpulog
              - mountPath: /opt/gpulog
                name: gpulog-lib
            - args:
              - serve
              - --sidecar
              - --dir=/var/run/gpulog/logs
              - --web.listen-address=:9402
              env:
              - name: NVIDIA_VISIBLE_DEVICES
                value: void
              - name: GPULOG_DIR
                value: /var/run/gpulog/logs
              - name: NODE_NAME
                valueFrom:
                  fieldRef:
                    fieldPath: spec.nodeName
              - name: GPU_EXPORTER_MEMORY_LIMIT
                valueFrom:
                  resourceFieldRef:
                    divisor: "1"
                    resource: limits.memory
              image: ghcr.io/gpuexporter/gpu-exporter:0.1.0
              imagePullPolicy: IfNotPresent
              name: gpu-exporter
              ports:
              - containerPort: 9402
                name: gpu-exporter
              resources:
                limits:
                  cpu: 250m
                  memory: 128Mi
                requests:
                  cpu: 250m
                  memory: 128Mi
              restartPolicy: Always
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop:
                  - ALL
                readOnlyRootFilesystem: true
                runAsGroup: 65532
                runAsNonRoot: true
                runAsUser: 65532
                seccompProfile:
                  type: RuntimeDefault
              volumeMounts:
              - mountPath: /var/run/gpulog
                name: gpulog
            volumes:
            - emptyDir:
                medium: Memory
                sizeLimit: 256Mi
              name: gpulog
            - emptyDir:
                sizeLimit: 16Mi
              name: gpulog-lib
  - target: { kind: Deployment|StatefulSet|DaemonSet|Job }
    patch: |-
      - { op: move, from: /spec/template/gpuExporterWas, path: /spec/template/spec/containers/0/name }
  - target: { kind: PyTorchJob }
    patch: |-
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/metadata/labels/gpu-exporter~1inject, value: "true" }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/env/0, value: {"name":"CUDA_INJECTION64_PATH","value":"/opt/gpulog/lib/libgpulog.so"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/env/1, value: {"name":"GPULOG_BUDGET","value":"255"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/env/2, value: {"name":"GPULOG_DIR","value":"/var/run/gpulog/logs"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/volumeMounts/0, value: {"mountPath":"/var/run/gpulog","name":"gpulog"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/volumeMounts/1, value: {"mountPath":"/opt/gpulog","name":"gpulog-lib","readOnly":true} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/initContainers/0, value: {"args":["install","--best-effort","--shared-dir=/var/run/gpulog/logs","/opt/gpulog"],"env":[{"name":"NVIDIA_VISIBLE_DEVICES","value":"void"}],"image":"ghcr.io/gpuexporter/gpu-exporter:0.1.0","imagePullPolicy":"IfNotPresent","name":"gpu-exporter-install","resources":{"limits":{"cpu":"250m","memory":"128Mi"},"requests":{"cpu":"250m","memory":"128Mi"}},"securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true,"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}},"volumeMounts":[{"mountPath":"/var/run/gpulog","name":"gpulog"},{"mountPath":"/opt/gpulog","name":"gpulog-lib"}]} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/initContainers/1, value: {"args":["serve","--sidecar","--dir=/var/run/gpulog/logs","--web.listen-address=:9402"],"env":[{"name":"NVIDIA_VISIBLE_DEVICES","value":"void"},{"name":"GPULOG_DIR","value":"/var/run/gpulog/logs"},{"name":"NODE_NAME","valueFrom":{"fieldRef":{"fieldPath":"spec.nodeName"}}},{"name":"GPU_EXPORTER_MEMORY_LIMIT","valueFrom":{"resourceFieldRef":{"divisor":"1","resource":"limits.memory"}}}],"image":"ghcr.io/gpuexporter/gpu-exporter:0.1.0","imagePullPolicy":"IfNotPresent","name":"gpu-exporter","ports":[{"containerPort":9402,"name":"gpu-exporter"}],"resources":{"limits":{"cpu":"250m","memory":"128Mi"},"requests":{"cpu":"250m","memory":"128Mi"}},"restartPolicy":"Always","securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true,"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}},"volumeMounts":[{"mountPath":"/var/run/gpulog","name":"gpulog"}]} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/volumes/0, value: {"emptyDir":{"medium":"Memory","sizeLimit":"256Mi"},"name":"gpulog"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/volumes/1, value: {"emptyDir":{"sizeLimit":"16Mi"},"name":"gpulog-lib"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/metadata/labels/gpu-exporter~1inject, value: "true" }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/env/0, value: {"name":"CUDA_INJECTION64_PATH","value":"/opt/gpulog/lib/libgpulog.so"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/env/1, value: {"name":"GPULOG_BUDGET","value":"255"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/env/2, value: {"name":"GPULOG_DIR","value":"/var/run/gpulog/logs"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/volumeMounts/0, value: {"mountPath":"/var/run/gpulog","name":"gpulog"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/volumeMounts/1, value: {"mountPath":"/opt/gpulog","name":"gpulog-lib","readOnly":true} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/initContainers/0, value: {"args":["install","--best-effort","--shared-dir=/var/run/gpulog/logs","/opt/gpulog"],"env":[{"name":"NVIDIA_VISIBLE_DEVICES","value":"void"}],"image":"ghcr.io/gpuexporter/gpu-exporter:0.1.0","imagePullPolicy":"IfNotPresent","name":"gpu-exporter-install","resources":{"limits":{"cpu":"250m","memory":"128Mi"},"requests":{"cpu":"250m","memory":"128Mi"}},"securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true,"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}},"volumeMounts":[{"mountPath":"/var/run/gpulog","name":"gpulog"},{"mountPath":"/opt/gpulog","name":"gpulog-lib"}]} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/initContainers/1, value: {"args":["serve","--sidecar","--dir=/var/run/gpulog/logs","--web.listen-address=:9402"],"env":[{"name":"NVIDIA_VISIBLE_DEVICES","value":"void"},{"name":"GPULOG_DIR","value":"/var/run/gpulog/logs"},{"name":"NODE_NAME","valueFrom":{"fieldRef":{"fieldPath":"spec.nodeName"}}},{"name":"GPU_EXPORTER_MEMORY_LIMIT","valueFrom":{"resourceFieldRef":{"divisor":"1","resource":"limits.memory"}}}],"image":"ghcr.io/gpuexporter/gpu-exporter:0.1.0","imagePullPolicy":"IfNotPresent","name":"gpu-exporter","ports":[{"containerPort":9402,"name":"gpu-exporter"}],"resources":{"limits":{"cpu":"250m","memory":"128Mi"},"requests":{"cpu":"250m","memory":"128Mi"}},"restartPolicy":"Always","securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true,"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}},"volumeMounts":[{"mountPath":"/var/run/gpulog","name":"gpulog"}]} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/volumes/0, value: {"emptyDir":{"medium":"Memory","sizeLimit":"256Mi"},"name":"gpulog"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/volumes/1, value: {"emptyDir":{"sizeLimit":"16Mi"},"name":"gpulog-lib"} }

