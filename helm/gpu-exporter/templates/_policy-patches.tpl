{{/* These are CEL expressions for lists of JSON patches. They take what the template "sidecar" gives. */}}

{{- define "policy.add" -}}
{{- range $list, $containers := dict "initContainers" "variables.initContainers" "containers" "object.spec.containers" }}
{{ $containers }}.transformList(i, c, c.name in variables.targets,
  JSONPatch{op: "add", path: "/spec/{{ $list }}/" + string(i) + "/volumeMounts", value: c.?volumeMounts.orValue([]) + variables.mounts}) +
{{ $containers }}.transformList(i, c, c.name in variables.targets,
  JSONPatch{op: "add", path: "/spec/{{ $list }}/" + string(i) + "/env", value: c.?env.orValue([]) + variables.addedEnv[c.name]}) +
{{- end }}
(has(object.spec.initContainers) ? [] : [JSONPatch{op: "add", path: "/spec/initContainers", value: []}]) +
[
  JSONPatch{op: "add", path: "/spec/volumes", value: object.spec.?volumes.orValue([]) + {{ include "cel" .volumes }}},
  {{- range $i, $container := .initContainers }}
  JSONPatch{op: "add", path: "/spec/initContainers/{{ $i }}", value: {{ include "cel" $container }}},
  {{- end }}
  JSONPatch{op: "add", path: "/metadata/labels/gpu-exporter~1inject", value: "true"}
] +
variables.linkEnv.map(e, JSONPatch{op: "add", path: "/spec/initContainers/0/env/-", value: e}) +
// The monitor finds a port that is not declared by this annotation.
(variables.onHostNetwork ? [JSONPatch{op: "add", path: "/metadata/annotations/gpu-exporter~1port", value: string(variables.port)}] : []) +
// OpenShift sets a profile where it allows one.
(variables.openShiftUsers == "" ? [] : ["0", "1"].map(i,
  JSONPatch{op: "remove", path: "/spec/initContainers/" + i + "/securityContext/seccompProfile"}))
{{- end }}

{{- define "policy.remove" -}}
{{- range $list, $containers := dict "initContainers" "variables.initContainers" "containers" "object.spec.containers" }}
{{ $containers }}.transformList(i, c, c.name in variables.ourEnv,
  JSONPatch{op: "add", path: "/spec/{{ $list }}/" + string(i) + "/volumeMounts", value: c.volumeMounts.filter(m, !(m.name in variables.ourVolumes))}) +
{{ $containers }}.transformList(i, c, c.name in variables.ourEnv,
  JSONPatch{op: "add", path: "/spec/{{ $list }}/" + string(i) + "/env", value: c.?env.orValue([]).filter(e, !(e.name in variables.ourEnv[c.name]))}) +
{{- end }}
// Each removal moves the later ones up.
variables.ourPlaces.transformList(removed, i, JSONPatch{op: "remove", path: "/spec/initContainers/" + string(i - removed)}) +
[JSONPatch{op: "add", path: "/spec/volumes", value: object.spec.volumes.filter(v, !(v.name in variables.ourVolumes))}]
{{- end }}

{{/* It takes an expression for a reason and its remedy. */}}
{{- define "policy.skip" -}}
[
  JSONPatch{op: "add", path: "/metadata/labels/gpu-exporter~1skipped", value: {{ . }}[0]},
  JSONPatch{op: "add", path: "/metadata/annotations/gpu-exporter~1skipped", value: {{ . }}[1]}
]
{{- end }}

{{- define "policy.makeMetadata" -}}
["labels", "annotations"].filter(key, !(key in object.metadata)).map(key, JSONPatch{op: "add", path: "/metadata/" + key, value: {}})
{{- end }}

{{/* The policy's variables for what those patches add and remove. */}}
{{- define "policy.parts" -}}
{{- $hook := "CUDA_INJECTION64_PATH" -}}
- name: ourVolumes
  expression: '[{{ range .volumes }}"{{ .name }}", {{ end }}]'
- name: ourContainers
  expression: '[{{ range .initContainers }}"{{ .name }}", {{ end }}]'
- name: ourPlaces
  expression: variables.initContainers.transformList(i, c, c.name in variables.ourContainers, i)
- name: mounts
  expression: >-
    {{ include "cel" .volumeMounts }}
- name: env
  expression: >-
    [
      {{- range .env }}
      {{ include "cel" . }},
      {{- end }}
    ].filter(e, e.value != "")

# A container's own variables win, but those of its envFrom would lose to ours, and cannot be read here. Repeating a name
# with an optional reference would do, but other policies refuse that or drop it. So a container with envFrom leaves its
# name to the sidecar, and its library is a link that the installer makes, from each value that it may have.
- name: envOf
  expression: >-
    variables.allContainers.transformMapEntry(i, c, {
      c.name: !has(c.envFrom) ? variables.env : variables.env
        .filter(e, e.name != "GPULOG_WORKLOAD")
        .map(e, e.name != "{{ $hook }}" ? e : dyn({"name": e.name, "value": dyn("/.gpulog/library/containers/" + c.name + "/libgpulog.so")}))
    })
- name: addedEnv
  expression: >-
    variables.allContainers.transformMapEntry(i, c, {
      c.name: variables.envOf[c.name].filter(e, !c.?env.orValue([]).exists(own, own.name == e.name))
    })
- name: linked
  expression: >-
    variables.allContainers.filter(c,
      c.name in variables.targets && has(c.envFrom) && variables.addedEnv[c.name].exists(e, e.name == "{{ $hook }}"))

# Each source is the words CONTAINER.N, kind, name and key. Only as text can the lists of all containers be joined.
- name: linkSources
  expression: >-
    variables.linked
      .map(c, c.envFrom.transformList(i, source, "{{ $hook }}".matches("^\\Q" + source.?prefix.orValue("") + "\\E."), [
        string(c.name) + "." + string(i + 1),
        has(source.secretRef) ? "secretKeyRef" : "configMapKeyRef",
        string(source.?secretRef.or(source.?configMapRef).value().name),
        "{{ $hook }}".substring(size(source.?prefix.orValue("")))
      ].join(" ")).join(","))
      .join(",").split(",").filter(source, source != "").map(source, source.split(" "))
- name: linkEnv
  expression: >-
    variables.linked.map(c, dyn({
      "name": dyn("GPULOG_LINK." + c.name + ".0"),
      "value": variables.env.filter(e, e.name == "{{ $hook }}")[0].value
    })) +
    variables.linkSources.map(source, dyn({
      "name": dyn("GPULOG_LINK." + source[0]),
      "valueFrom": dyn({source[1]: {"name": dyn(source[2]), "key": dyn(source[3]), "optional": dyn(true)}})
    }))

# The names of our variables in each container that has been given the library.
- name: ourEnv
  expression: >-
    variables.allContainers
      .filter(c, !(c.name in variables.ourContainers) && c.?volumeMounts.orValue([]).exists(m, m.name in variables.ourVolumes))
      .transformMapEntry(i, c, {
        c.name: variables.envOf[c.name]
          .filter(e, c.?env.orValue([]).exists(own, own.name == e.name && own.?value.orValue("") == e.value))
          .map(e, e.name)
      })
{{- end }}
