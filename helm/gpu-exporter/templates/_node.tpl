{{/* The security context of the DaemonSet's container. */}}
{{- define "node.securityContext" -}}
{{- $n := .Values.node }}
{{- $security := merge (include "unprivileged" . | fromYaml) (include "ownUser" . | fromYaml) }}
{{- if include "nodeIsRoot" . }}
{{- $security = mergeOverwrite $security (dict "runAsNonRoot" false "runAsUser" 0 "runAsGroup" 0) }}
{{- end }}
{{- /* NVIDIA's container toolkit from 1.18 to 1.20.0 lets no other kind of container monitor MIG. */}}
{{- if or $n.mig (include "node.readsKernelLog" .) $n.securityContext.privileged }}
{{- $security = mergeOverwrite $security (dict "privileged" true "allowPrivilegeEscalation" true) }}
{{- end }}
{{- if $n.mig }}{{ $_ := set $security.capabilities "add" (list "SYS_ADMIN") }}{{ end }}
{{- mergeOverwrite $security $n.securityContext | toYaml }}
{{- end }}

{{/* Each of the next four is "true" or empty. */}}
{{- define "node.servesDCGM" -}}
{{- if or .Values.dcgm.enabled .Values.dcgm.counters }}true{{ end }}
{{- end }}

{{- define "node.listsPods" -}}
{{- if or .Values.node.podMetadata .Values.waste.podLabels }}true{{ end }}
{{- end }}

{{- define "node.asksAPIServer" -}}
{{- if or .Values.node.dra (include "node.listsPods" .) }}true{{ end }}
{{- end }}

{{/* dcgm-exporter takes some XIDs from the kernel's log, and they would be lost without it. */}}
{{- define "node.readsKernelLog" -}}
{{- $asked := toString .Values.node.kernelLog }}
{{- if eq $asked "auto" }}{{ include "node.servesDCGM" . }}{{ else if eq $asked "true" }}true{{ end }}
{{- end }}

{{/* An affinity, narrowed to the nodes that meet any one of some requirements. */}}
{{- define "node.narrowedAffinity" -}}
{{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
{{- $terms := list }}
{{- range $term := dig "nodeAffinity" $required "nodeSelectorTerms" (list dict) .affinity }}
{{- range $.anyOf }}
{{- $expressions := append ($term.matchExpressions | default list) . }}
{{- $terms = append $terms (merge (dict "matchExpressions" $expressions) $term) }}
{{- end }}
{{- end }}
{{- mergeOverwrite (deepCopy .affinity) (dict "nodeAffinity" (dict $required (dict "nodeSelectorTerms" $terms))) | toJson }}
{{- end }}

{{/* A mixed fleet's nodes, as requirements for each of its two DaemonSets. It takes the first major version of main. */}}
{{- define "node.groups" -}}
main:
  - { key: nvidia.com/gpu.compute.major, operator: Gt, values: ["{{ sub . 1 }}"] }
older:
  - { key: nvidia.com/gpu.compute.major, operator: Lt, values: ["{{ . }}"] }
  - { key: nvidia.com/gpu.compute.major, operator: DoesNotExist }
{{- end }}
