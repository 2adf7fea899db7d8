{{- $n := .Values.node }}
{{- if and $n.dra (not $n.pods) }}{{ fail "node.dra needs node.pods" }}{{ end }}
{{- if and (include "node.listsPods" .) (not $n.pods) }}{{ fail "node.podMetadata and waste.podLabels need node.pods" }}{{ end }}
{{- $dcgm := eq (include "node.servesDCGM" .) "true" }}
{{- $major := int .Values.dcgm.fromComputeMajor }}
{{- /* A mixed fleet has a second DaemonSet, without DCGM's names, for its older nodes. */}}
{{- range $group := ternary (list "main" "older") (list "main") (and $dcgm (gt $major 0)) }}
{{- if $n.enabled }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "name" $ }}{{ if eq $group "older" }}-older{{ end }}
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- include "selector" $ | nindent 4 }}
  {{- with $n.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $group }}
  updateStrategy:
    rollingUpdate: { maxUnavailable: 10% }
  template:
    metadata:
      labels:
        {{- include "selector" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $group }}
        {{- range $key, $value := $n.podLabels }}
        {{ $key }}: {{ quote $value }}
        {{- end }}
      {{- $annotations := deepCopy $n.podAnnotations }}
      {{- with $.Values.dcgm.counters }}{{ $_ := set $annotations "checksum/counters" (sha256sum .) }}{{ end }}
      {{- with $annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "name" $ }}
      automountServiceAccountToken: {{ eq (include "node.asksAPIServer" $) "true" }}
      enableServiceLinks: false
      hostPID: {{ $n.processes }}
      {{- with $n.runtimeClassName }}
      runtimeClassName: {{ . }}
      {{- end }}
      {{- with $n.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      {{- with $.Values.image.pullSecrets }}
      {{- include "pullSecrets" . | nindent 6 }}
      {{- end }}
      nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") $n.nodeSelector | toJson }}
      tolerations: {{ toJson $n.tolerations }}
      {{- if and $dcgm (gt $major 0) }}
      {{- $anyOf := get (include "node.groups" $major | fromYaml) $group }}
      affinity: {{ include "node.narrowedAffinity" (dict "affinity" $n.affinity "anyOf" $anyOf) }}
      {{- else if $n.affinity }}
      affinity: {{ toJson $n.affinity }}
      {{- end }}
      {{- if $n.adminClaim }}
      resourceClaims: [{ name: gpus, resourceClaimTemplateName: {{ include "name" $ }} }]
      {{- end }}
      containers:
        - name: gpu-exporter
          {{- include "image" $ | nindent 10 }}
          args:
            - serve
            - --no-drain
            - --device.interval={{ $n.interval }}
            {{- if $n.pods }}
            - --kubernetes
            {{- end }}
            {{- if $n.dra }}
            - --kubernetes-enable-dra
            {{- end }}
            {{- if include "node.listsPods" $ }}
            - --kubernetes.pod-metadata
            {{- end }}
            {{- with $.Values.waste.podLabels }}
            - --waste.pod-labels={{ join "," . }}
            {{- end }}
            {{- if $n.wholeNode }}
            - --device.whole-node
            {{- end }}
            {{- if $n.tls.secretName }}
            - --web.config.file=/etc/gpu-exporter/web.yaml
            {{- end }}
            {{- if and $dcgm (eq $group "main") }}
            - {{ ternary "--dcgm" "--collectors=/etc/gpu-exporter/counters.csv" (eq $.Values.dcgm.counters "") }}
            {{- end }}
            {{- range $n.args }}
            - {{ quote . }}
            {{- end }}
          env:
            - { name: NVIDIA_VISIBLE_DEVICES, value: all } # to see the GPUs without taking one
            - { name: NVIDIA_DRIVER_CAPABILITIES, value: utility }
            {{- if $n.mig }}
            - { name: NVIDIA_MIG_MONITOR_DEVICES, value: all }
            {{- end }}
            {{- if not $.Values.otlp.endpoint }}
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } } # its own claim holds no GPU
            {{- end }}
            - {{ include "memoryLimitVariable" $ }}
            {{- include "env" $ | nindent 12 }}
            {{- range concat $.Values.otlp.env $n.env }}
            - {{ toJson . }}
            {{- end }}
          ports: [{ name: metrics, containerPort: 9400 }]
          {{- $scheme := ternary "HTTP" "HTTPS" (eq $n.tls.secretName "") }}
          livenessProbe:
            httpGet: { path: /-/healthy, port: metrics, scheme: {{ $scheme }} }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /-/ready, port: metrics, scheme: {{ $scheme }} }
            timeoutSeconds: 5
          {{- $claims := ternary (dict "claims" (list (dict "name" "gpus"))) dict $n.adminClaim }}
          resources: {{ merge $claims $n.resources | toJson }}
          securityContext:
            {{- include "node.securityContext" $ | nindent 12 }}
          volumeMounts:
            - { name: config, mountPath: /etc/gpu-exporter, readOnly: true }
            {{- if $n.pods }}
            - { name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true }
            {{- end }}
            {{- if $n.processes }}
            - { name: pod-logs, mountPath: /var/log/pods, readOnly: true }
            {{- end }}
            {{- if $n.tls.secretName }}
            - { name: tls, mountPath: /etc/tls, readOnly: true }
            {{- end }}
            {{- range $n.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - { name: config, configMap: { name: {{ include "name" $ }} } }
        {{- if $n.pods }}
        - { name: pod-resources, hostPath: { path: {{ printf "%s/pod-resources" $n.kubeletDir | clean | quote }} } }
        {{- end }}
        {{- if $n.processes }}
        - { name: pod-logs, hostPath: { path: /var/log/pods } }
        {{- end }}
        {{- with $n.tls.secretName }}
        - { name: tls, secret: { secretName: {{ quote . }} } }
        {{- end }}
        {{- range $n.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
{{- end }}
