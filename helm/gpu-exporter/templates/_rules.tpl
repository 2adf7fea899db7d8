{{/* A Prometheus rule file: the groups in rules/, with monitoring.alerts laid over them. */}}
{{- define "rules" -}}
{{- $groups := list }}
{{- $thresholds := dict }}
{{- range $path, $_ := .Files.Glob "rules/[a-z]*.yaml" }}
  {{- $group := $.Files.Get $path | fromYaml }}
  {{- with $group.Error }}{{ fail (printf "%s: %s" $path .) }}{{ end }}
  {{- $kept := list }}
  {{- range $rule := $group.rules }}
    {{- if $rule.alert }}
      {{- include "rules.configure" (list $rule $.Values.monitoring) }}
      {{- $_ := set $thresholds $rule.alert $rule.threshold }}
    {{- end }}
    {{- if dig "enabled" true $rule }}{{ $kept = append $kept $rule }}{{ end }}
  {{- end }}
  {{- $groups = append $groups (set $group "rules" $kept) }}
{{- end }}

{{- $pieces := .Files.Get "rules/_pieces.yaml" | fromYaml }}
{{- $shortestWait := minf $thresholds.GPURanksWaiting $thresholds.GPUHang $thresholds.GPUDeadlock }}
{{- $_ := set $pieces "shortestWait" $shortestWait }}
{{- range $group := $groups }}
  {{- range $rule := $group.rules }}{{ include "rules.finish" (list $rule $pieces) }}{{ end }}
{{- end }}
{{- toYaml (dict "groups" $groups) }}
{{- end }}

{{/* Gives an alert, in place, its settings and its runbook. It takes the alert and the values of monitoring. */}}
{{- define "rules.configure" -}}
{{- $rule := index . 0 }}
{{- $monitoring := index . 1 }}
{{- $settings := dig "alerts" $rule.alert dict $monitoring }}
{{- range $key, $value := omit $settings "labels" "severity" }}{{ $_ := set $rule $key $value }}{{ end }}
{{- $_ := mergeOverwrite $rule.labels ($settings.labels | default dict) (pick $settings "severity") }}
{{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" $monitoring.runbookURL (lower $rule.alert)) }}
{{- end }}

{{/* Fills in a rule's pieces, in place, and drops the keys that Prometheus does not know. */}}
{{- define "rules.finish" -}}
{{- $rule := index . 0 }}
{{- $pieces := merge (pick $rule "threshold") (index . 1) }}
{{- $_ := set $rule "expr" (include "rules.fill" (list $rule.expr $pieces)) }}
{{- with $rule.annotations }}{{ $_ := set . "summary" (include "rules.fill" (list .summary $pieces)) }}{{ end }}
{{- $_ := unset (unset $rule "threshold") "enabled" }}
{{- end }}

{{/* A text with each ${name} and ${name argument} replaced. It takes the text and the pieces. */}}
{{- define "rules.fill" -}}
{{- $text := index . 0 }}
{{- $pieces := index . 1 }}
{{- range $use := regexFindAll `\$\{[\w ]+\}` $text -1 }}
  {{- $words := trimAll "${}" $use | splitList " " }}
  {{- $piece := get $pieces (first $words) | required (printf "the rules have no piece %s" $use) }}
  {{- $text = replace $use (toString $piece | replace "ARGUMENT" (last $words)) $text }}
{{- end }}
{{- $text }}
{{- end }}
