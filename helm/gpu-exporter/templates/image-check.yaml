{{- if and .Values.sidecar.checkImage (include "policyVersion" .) }}
# A pod whose sidecar's image cannot be pulled does not start. So no such image gets into the admission policy.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "name" . }}-pull-image
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 240
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      # A mesh's proxy would keep it from ending.
      labels: { gpu-exporter/inject: "false", sidecar.istio.io/inject: "false", kuma.io/sidecar-injection: disabled }
      annotations: { linkerd.io/inject: disabled, consul.hashicorp.com/connect-inject: "false" }
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      {{- with include "sidecar.pullSecrets" . | fromJsonArray }}
      {{- include "pullSecrets" (concat $.Values.image.pullSecrets . | uniq) | nindent 6 }}
      {{- end }}
      nodeSelector: { kubernetes.io/os: linux }
      tolerations: [{ operator: Exists, effect: NoSchedule }]
      containers:
        - name: gpu-exporter
          {{- include "image" . | nindent 10 }}
          args: [--version]
          env: [{ name: NVIDIA_VISIBLE_DEVICES, value: void }]
          resources: {{ toJson .Values.node.resources }}
          securityContext:
            {{- include "ownUser" . | nindent 12 }}
            {{- include "unprivileged" . | nindent 12 }}
{{- end }}
