# `go test ./test/deploy -update` writes this from the chart.
---
# Source: gpu-exporter/templates/node-config.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gpu-exporter
  namespace: gpu-exporter
---
# Source: gpu-exporter/templates/node-config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: gpu-exporter
  namespace: gpu-exporter
data:

---
# Source: gpu-exporter/templates/daemonset.yaml
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpu-exporter
  namespace: gpu-exporter
  labels:
    app.kubernetes.io/name: gpu-exporter
    app.kubernetes.io/instance: gpu-exporter
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gpu-exporter
      app.kubernetes.io/instance: gpu-exporter
      app.kubernetes.io/component: main
  updateStrategy:
    rollingUpdate: { maxUnavailable: 10% }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gpu-exporter
        app.kubernetes.io/instance: gpu-exporter
        app.kubernetes.io/component: main
    spec:
      serviceAccountName: gpu-exporter
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostPID: false
      nodeSelector: {"kubernetes.io/os":"linux"}
      tolerations: [{"key":"nvidia.com/gpu","operator":"Exists"}]
      containers:
        - name: gpu-exporter
          image: "ghcr.io/gpuexporter/gpu-exporter:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --no-drain
            - --device.interval=5s
            - --kubernetes
            - --device.whole-node
          env:
            - { name: NVIDIA_VISIBLE_DEVICES, value: all } # to see the GPUs without taking one
            - { name: NVIDIA_DRIVER_CAPABILITIES, value: utility }
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } } # its own claim holds no GPU
            - { name: GPU_EXPORTER_MEMORY_LIMIT, valueFrom: { resourceFieldRef: { resource: limits.memory, divisor: "1" } } }
            - { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            - { name: POD_UID, valueFrom: { fieldRef: { fieldPath: metadata.uid } } }
          ports: [{ name: metrics, containerPort: 9400 }]
          livenessProbe:
            httpGet: { path: /-/healthy, port: metrics, scheme: HTTP }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /-/ready, port: metrics, scheme: HTTP }
            timeoutSeconds: 5
          resources: {"limits":{"cpu":"500m","memory":"128Mi"},"requests":{"cpu":"20m","memory":"64Mi"}}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsGroup: 0
            runAsNonRoot: false
            runAsUser: 0
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - { name: config, mountPath: /etc/gpu-exporter, readOnly: true }
            - { name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true }
      volumes:
        - { name: config, configMap: { name: gpu-exporter } }
        - { name: pod-resources, hostPath: { path: "/var/lib/kubelet/pod-resources" } }

