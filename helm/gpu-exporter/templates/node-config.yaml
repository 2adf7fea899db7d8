{{- if .Values.node.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
data:
  {{- with .Values.dcgm.counters }}
  counters.csv: {{ quote . }}
  {{- end }}
  {{- if .Values.node.tls.secretName }}
  web.yaml: "tls_server_config: {cert_file: /etc/tls/tls.crt, key_file: /etc/tls/tls.key}"
  {{- end }}
{{- if include "node.asksAPIServer" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "name" . }}
rules:
  {{- if .Values.node.dra }}
  - { apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list] }
  {{- end }}
  {{- if include "node.listsPods" . }}
  - { apiGroups: [""], resources: [pods], verbs: [list] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "name" . }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "name" . }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "name" . }}, namespace: {{ .Release.Namespace }} }
{{- end }}
{{- if .Values.node.adminClaim }}
---
# Admin access sees all of a node's GPUs, and takes none from workloads.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
spec:
  spec:
    devices:
      requests:
        - name: gpus
          exactly: { deviceClassName: gpu.nvidia.com, allocationMode: All, adminAccess: true }
{{- end }}
{{- if and .Values.openshift (include "nodeIsRoot" .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "name" . }}
  namespace: {{ .Release.Namespace }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:privileged" }
subjects:
  - { kind: ServiceAccount, name: {{ include "name" . }}, namespace: {{ .Release.Namespace }} }
{{- end }}
{{- end }}
