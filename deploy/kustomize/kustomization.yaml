# Adds the sidecar to the first container of each workload. `go test ./test/deploy -update` writes it from the chart.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # A merge finds a container by its name, so the container has ours for the length of one patch.
  - target: { kind: CronJob }
    patch: |-
      - { op: move, from: /spec/jobTemplate/spec/template/spec/containers/0/name, path: /spec/jobTemplate/spec/template/gpuExporterWas }
      - { op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/name, value: gpu-exporter-workload }
  - target: { kind: CronJob }
    patch: |-
      apiVersion: batch/v1
      kind: CronJob
      metadata: { name: any }
      spec:
        jobTemplate:
          spec:
            template:
              metadata:
                labels:
                  gpu-exporter/inject: "true"
              spec:
                containers:
                - env:
                  - name: CUDA_INJECTION64_PATH
                    value: /.gpulog/library/lib/libgpulog.so
                  - name: GPULOG_BUDGET
                    value: "255"
                  - name: GPULOG_DIR
                    value: /.gpulog/shared/logs
                  name: gpu-exporter-workload
                  volumeMounts:
                  - mountPath: /.gpulog/shared
                    name: gpulog
                  - mountPath: /.gpulog/library
                    name: gpulog-lib
                    readOnly: true
                initContainers:
                - args:
                  - install
                  - --best-effort
                  - --shared-dir=/.gpulog/shared/logs
                  - /.gpulog/library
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
                  - mountPath: /.gpulog/shared
                    name: gpulog
                  - mountPath: /.gpulog/library
                    name: gpulog-lib
                  - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
                    name: gpulog-lib
                    readOnly: true
                - args:
                  - serve
                  - --sidecar
                  - --web.listen-address=:$(GPU_EXPORTER_PORT)
                  env:
                  - name: NODE_NAME
                    valueFrom:
                      fieldRef:
                        fieldPath: spec.nodeName
                  - name: POD_UID
                    valueFrom:
                      fieldRef:
                        fieldPath: metadata.uid
                  - name: NVIDIA_VISIBLE_DEVICES
                    value: void
                  - name: GPULOG_DIR
                    value: /.gpulog/shared/logs
                  - name: GPULOG_WORKLOAD
                    value: ""
                  - name: GPU_EXPORTER_PORT
                    value: "9402"
                  - name: GPU_EXPORTER_SHARED_AS
                    value: ""
                  - name: GPU_EXPORTER_SIDECAR_URL
                    value: http://127.0.0.1:$(GPU_EXPORTER_PORT)/metrics?pod=$(POD_UID)
                  - name: GPU_EXPORTER_SCRAPERS
                    value: "1"
                  - name: GPU_EXPORTER_SCRAPE_INTERVAL
                    value: 15s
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
                  - mountPath: /.gpulog/shared
                    name: gpulog
                  - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
                    name: gpulog-lib
                    readOnly: true
                volumes:
                - emptyDir:
                    medium: Memory
                    sizeLimit: 256Mi
                  name: gpulog
                - emptyDir:
                    sizeLimit: 16Mi
                  name: gpulog-lib
  - target: { kind: CronJob }
    patch: |-
      - { op: move, from: /spec/jobTemplate/spec/template/gpuExporterWas, path: /spec/jobTemplate/spec/template/spec/containers/0/name }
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
            labels:
              gpu-exporter/inject: "true"
          spec:
            containers:
            - env:
              - name: CUDA_INJECTION64_PATH
                value: /.gpulog/library/lib/libgpulog.so
              - name: GPULOG_BUDGET
                value: "255"
              - name: GPULOG_DIR
                value: /.gpulog/shared/logs
              name: gpu-exporter-workload
              volumeMounts:
              - mountPath: /.gpulog/shared
                name: gpulog
              - mountPath: /.gpulog/library
                name: gpulog-lib
                readOnly: true
            initContainers:
            - args:
              - install
              - --best-effort
              - --shared-dir=/.gpulog/shared/logs
              - /.gpulog/library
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
              - mountPath: /.gpulog/shared
                name: gpulog
              - mountPath: /.gpulog/library
                name: gpulog-lib
              - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
                name: gpulog-lib
                readOnly: true
            - args:
              - serve
              - --sidecar
              - --web.listen-address=:$(GPU_EXPORTER_PORT)
              env:
              - name: NODE_NAME
                valueFrom:
                  fieldRef:
                    fieldPath: spec.nodeName
              - name: POD_UID
                valueFrom:
                  fieldRef:
                    fieldPath: metadata.uid
              - name: NVIDIA_VISIBLE_DEVICES
                value: void
              - name: GPULOG_DIR
                value: /.gpulog/shared/logs
              - name: GPULOG_WORKLOAD
                value: ""
              - name: GPU_EXPORTER_PORT
                value: "9402"
              - name: GPU_EXPORTER_SHARED_AS
                value: ""
              - name: GPU_EXPORTER_SIDECAR_URL
                value: http://127.0.0.1:$(GPU_EXPORTER_PORT)/metrics?pod=$(POD_UID)
              - name: GPU_EXPORTER_SCRAPERS
                value: "1"
              - name: GPU_EXPORTER_SCRAPE_INTERVAL
                value: 15s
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
              - mountPath: /.gpulog/shared
                name: gpulog
              - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
                name: gpulog-lib
                readOnly: true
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
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/env/0, value: {"name":"CUDA_INJECTION64_PATH","value":"/.gpulog/library/lib/libgpulog.so"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/env/1, value: {"name":"GPULOG_BUDGET","value":"255"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/env/2, value: {"name":"GPULOG_DIR","value":"/.gpulog/shared/logs"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/volumeMounts/0, value: {"mountPath":"/.gpulog/shared","name":"gpulog"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/containers/0/volumeMounts/1, value: {"mountPath":"/.gpulog/library","name":"gpulog-lib","readOnly":true} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/initContainers/0, value: {"args":["install","--best-effort","--shared-dir=/.gpulog/shared/logs","/.gpulog/library"],"env":[{"name":"NVIDIA_VISIBLE_DEVICES","value":"void"}],"image":"ghcr.io/gpuexporter/gpu-exporter:0.1.0","imagePullPolicy":"IfNotPresent","name":"gpu-exporter-install","resources":{"limits":{"cpu":"250m","memory":"128Mi"},"requests":{"cpu":"250m","memory":"128Mi"}},"securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true,"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}},"volumeMounts":[{"mountPath":"/.gpulog/shared","name":"gpulog"},{"mountPath":"/.gpulog/library","name":"gpulog-lib"},{"mountPath":"/var/run/secrets/kubernetes.io/serviceaccount","name":"gpulog-lib","readOnly":true}]} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/initContainers/1, value: {"args":["serve","--sidecar","--web.listen-address=:$(GPU_EXPORTER_PORT)"],"env":[{"name":"NODE_NAME","valueFrom":{"fieldRef":{"fieldPath":"spec.nodeName"}}},{"name":"POD_UID","valueFrom":{"fieldRef":{"fieldPath":"metadata.uid"}}},{"name":"NVIDIA_VISIBLE_DEVICES","value":"void"},{"name":"GPULOG_DIR","value":"/.gpulog/shared/logs"},{"name":"GPULOG_WORKLOAD","value":""},{"name":"GPU_EXPORTER_PORT","value":"9402"},{"name":"GPU_EXPORTER_SHARED_AS","value":""},{"name":"GPU_EXPORTER_SIDECAR_URL","value":"http://127.0.0.1:$(GPU_EXPORTER_PORT)/metrics?pod=$(POD_UID)"},{"name":"GPU_EXPORTER_SCRAPERS","value":"1"},{"name":"GPU_EXPORTER_SCRAPE_INTERVAL","value":"15s"},{"name":"GPU_EXPORTER_MEMORY_LIMIT","valueFrom":{"resourceFieldRef":{"divisor":"1","resource":"limits.memory"}}}],"image":"ghcr.io/gpuexporter/gpu-exporter:0.1.0","imagePullPolicy":"IfNotPresent","name":"gpu-exporter","ports":[{"containerPort":9402,"name":"gpu-exporter"}],"resources":{"limits":{"cpu":"250m","memory":"128Mi"},"requests":{"cpu":"250m","memory":"128Mi"}},"restartPolicy":"Always","securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true,"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}},"volumeMounts":[{"mountPath":"/.gpulog/shared","name":"gpulog"},{"mountPath":"/var/run/secrets/kubernetes.io/serviceaccount","name":"gpulog-lib","readOnly":true}]} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/volumes/0, value: {"emptyDir":{"medium":"Memory","sizeLimit":"256Mi"},"name":"gpulog"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Master/template/spec/volumes/1, value: {"emptyDir":{"sizeLimit":"16Mi"},"name":"gpulog-lib"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/metadata/labels/gpu-exporter~1inject, value: "true" }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/env/0, value: {"name":"CUDA_INJECTION64_PATH","value":"/.gpulog/library/lib/libgpulog.so"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/env/1, value: {"name":"GPULOG_BUDGET","value":"255"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/env/2, value: {"name":"GPULOG_DIR","value":"/.gpulog/shared/logs"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/volumeMounts/0, value: {"mountPath":"/.gpulog/shared","name":"gpulog"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/containers/0/volumeMounts/1, value: {"mountPath":"/.gpulog/library","name":"gpulog-lib","readOnly":true} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/initContainers/0, value: {"args":["install","--best-effort","--shared-dir=/.gpulog/shared/logs","/.gpulog/library"],"env":[{"name":"NVIDIA_VISIBLE_DEVICES","value":"void"}],"image":"ghcr.io/gpuexporter/gpu-exporter:0.1.0","imagePullPolicy":"IfNotPresent","name":"gpu-exporter-install","resources":{"limits":{"cpu":"250m","memory":"128Mi"},"requests":{"cpu":"250m","memory":"128Mi"}},"securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true,"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}},"volumeMounts":[{"mountPath":"/.gpulog/shared","name":"gpulog"},{"mountPath":"/.gpulog/library","name":"gpulog-lib"},{"mountPath":"/var/run/secrets/kubernetes.io/serviceaccount","name":"gpulog-lib","readOnly":true}]} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/initContainers/1, value: {"args":["serve","--sidecar","--web.listen-address=:$(GPU_EXPORTER_PORT)"],"env":[{"name":"NODE_NAME","valueFrom":{"fieldRef":{"fieldPath":"spec.nodeName"}}},{"name":"POD_UID","valueFrom":{"fieldRef":{"fieldPath":"metadata.uid"}}},{"name":"NVIDIA_VISIBLE_DEVICES","value":"void"},{"name":"GPULOG_DIR","value":"/.gpulog/shared/logs"},{"name":"GPULOG_WORKLOAD","value":""},{"name":"GPU_EXPORTER_PORT","value":"9402"},{"name":"GPU_EXPORTER_SHARED_AS","value":""},{"name":"GPU_EXPORTER_SIDECAR_URL","value":"http://127.0.0.1:$(GPU_EXPORTER_PORT)/metrics?pod=$(POD_UID)"},{"name":"GPU_EXPORTER_SCRAPERS","value":"1"},{"name":"GPU_EXPORTER_SCRAPE_INTERVAL","value":"15s"},{"name":"GPU_EXPORTER_MEMORY_LIMIT","valueFrom":{"resourceFieldRef":{"divisor":"1","resource":"limits.memory"}}}],"image":"ghcr.io/gpuexporter/gpu-exporter:0.1.0","imagePullPolicy":"IfNotPresent","name":"gpu-exporter","ports":[{"containerPort":9402,"name":"gpu-exporter"}],"resources":{"limits":{"cpu":"250m","memory":"128Mi"},"requests":{"cpu":"250m","memory":"128Mi"}},"restartPolicy":"Always","securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true,"runAsGroup":65532,"runAsNonRoot":true,"runAsUser":65532,"seccompProfile":{"type":"RuntimeDefault"}},"volumeMounts":[{"mountPath":"/.gpulog/shared","name":"gpulog"},{"mountPath":"/var/run/secrets/kubernetes.io/serviceaccount","name":"gpulog-lib","readOnly":true}]} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/volumes/0, value: {"emptyDir":{"medium":"Memory","sizeLimit":"256Mi"},"name":"gpulog"} }
      - { op: add, path: /spec/pytorchReplicaSpecs/Worker/template/spec/volumes/1, value: {"emptyDir":{"sizeLimit":"16Mi"},"name":"gpulog-lib"} }
