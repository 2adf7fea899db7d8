{{/* The keys of sidecar.defaults, as the admission policy works them out for each pod. */}}
{{- define "policy.pod" -}}
workload: { cel: variables.workload }
port: { cel: string(variables.port) }
# On the host's network a declared port would keep a second such pod off the node.
ports: { cel: 'variables.onHostNetwork ? [] : [{"name": dyn("gpu-exporter"), "containerPort": dyn(variables.port)}]' }
sharedAs: { cel: 'variables.onHostNetwork ? "$(POD_UID)" : ""' }
volumeSize: { cel: 'variables.settings["volume-mib"] + "Mi"' }
budget: { cel: 'string(int(variables.settings["volume-mib"]) - 1)' }
mode: { cel: 'variables.settings.timers == "exact" ? "exact" : ""' }
nvtx: { cel: 'variables.settings.nvtx == "true" ? "{{ include "library" . }}" : ""' }
opencl: { cel: 'variables.settings.opencl == "true" ? "{{ include "library" . }}" : ""' }
blame: { cel: 'variables.settings.blame == "true" ? "1" : ""' }
nccl: { cel: 'variables.settings.nccl == "true" ? "" : "off"' }
resources: { cel: variables.resources }
memoryLimit: { cel: variables.memoryLimit }
user: { cel: variables.user }
group: { cel: variables.group }
{{- end }}

{{/* The policy's variables that read a pod, and choose its settings. */}}
{{- define "policy.settings" -}}
{{- $s := .Values.sidecar -}}
- name: labels
  expression: object.metadata.?labels.orValue({})
- name: annotations
  expression: object.metadata.?annotations.orValue({})
- name: initContainers
  expression: object.spec.?initContainers.orValue([])
- name: allContainers
  expression: variables.initContainers + object.spec.containers
- name: onHostNetwork
  expression: object.spec.?hostNetwork.orValue(false)

# The pod's annotations, or else the chart's values. An empty one is worked out below.
- name: settings
  expression: >-
    {
      "workload": "", "containers": "", "port": "", "cpu": "", "memory": "",
      "volume-mib": "{{ int $s.volumeMiB }}", "timers": "{{ $s.timers }}", "nvtx": "{{ $s.nvtx }}", "opencl": "{{ $s.opencl }}",
      "blame": "{{ $s.blame }}", "nccl": "{{ $s.nccl }}"
    }.transformMap(key, value, string(variables.annotations[?("gpu-exporter/" + key)].orValue(value)))

# The names of the containers that get the library.
- name: targets
  expression: >-
    variables.settings.containers != "" ?
      variables.settings.containers.split(",").map(name, name.trim()) :
      variables.allContainers.map(c, string(c.name)).filter(name, !name.matches({{ toJson $s.skipContainers }}))

- name: badSettings
  expression: >-
    {
      "port": variables.settings.port == "" ||
        variables.settings.port.matches("^[1-9][0-9]{3,4}$") && int(variables.settings.port) >= 1024 && int(variables.settings.port) <= 65535 &&
        !variables.allContainers.exists(c, c.?ports.orValue([]).exists(p, p.containerPort == int(variables.settings.port))),
      "cpu": variables.settings.cpu == "" ||
        isQuantity(variables.settings.cpu) && quantity(variables.settings.cpu).asApproximateFloat() >= 0.0,
      "memory": variables.settings.memory == "" ||
        isQuantity(variables.settings.memory) && !quantity(variables.settings.memory).isLessThan(quantity("64Mi")),
      "volume-mib": variables.settings["volume-mib"].matches("^[1-9][0-9]{1,4}$") && int(variables.settings["volume-mib"]) >= 16,
      "timers": variables.settings.timers in ["light", "exact"],
      "nvtx": variables.settings.nvtx in ["true", "false"],
      "opencl": variables.settings.opencl in ["true", "false"],
      "blame": variables.settings.blame in ["true", "false"],
      "nccl": variables.settings.nccl in ["true", "false"],
      "containers": variables.settings.containers == "" ||
        variables.targets.all(name, variables.allContainers.exists(c, c.name == name))
    }.transformList(key, isGood, !isGood, "gpu-exporter/" + key)

# The labels that name a workload, in order, each with the ending that its controller makes anew for every run.
# A Job's name comes before the application's only if a CronJob made it.
# A user's name can look random too, so a Ray cluster's ending goes only where something else shows that KubeRay made it.
{{- $minutes := "-(29|[34][0-9])[0-9]{6}" }}
{{- $random := "-[bcdfghjklmnpqrstvwxz2456789]{5}" }}
- name: names
  expression: >-
    [
      {"label": "gpu-exporter/workload"},
      {"label": "ray.io/cluster", "ending": "ray.io/serve" in variables.labels ?
        "(-raycluster)?{{ $random }}$" :
        "({{ $minutes }}|-raycluster)+{{ $random }}$"},
      {"label": "leaderworkerset.sigs.k8s.io/name"},
      {"label": "jobset.sigs.k8s.io/jobset-name"},
      {"label": "training.kubeflow.org/job-name"},
      {"label": "volcano.sh/job-name"},
      {"label": "batch.kubernetes.io/job-name", "ending": "{{ $minutes }}$", "only": "{{ $minutes }}$"},
      {"label": "app.kubernetes.io/name"},
      {"label": "app"},
      {"label": "batch.kubernetes.io/job-name"}
    ]
    .filter(n, variables.labels[?n.label].orValue("").matches(n.?only.orValue(".")))
    .map(n, {"whole": string(variables.labels[n.label]), "ending": n.?ending.orValue("$")})
    .map(n, n.whole.substring(0, size(n.whole) - size(n.whole.find(n.ending))))
- name: workload
  expression: 'variables.settings.workload != "" ? variables.settings.workload : variables.names[?0].orValue("")'

# A port is free if the pod does not declare it, probe it, or have its number in a command or a variable.
- name: mentions
  expression: >-
    variables.allContainers.map(c, (
      c.?command.orValue([]) +
      c.?args.orValue([]) +
      c.?env.orValue([]).map(e, e.?value.orValue("")) +
      c.?ports.orValue([]).map(p, string(p.containerPort)) +
      [c.?startupProbe, c.?readinessProbe, c.?livenessProbe]
        .map(p, string(p.?httpGet.?port.or(p.?tcpSocket.?port).or(p.?grpc.?port).orValue("")))
    ).join(" ")).join(" ")
- name: freePorts
  expression: >-
    variables.settings.port != "" ?
      [int(variables.settings.port)] :
      {{ untilStep (int $s.port) (add $s.port 8 | int) 1 | toJson }}.filter(port, !variables.mentions.contains(string(port)))
- name: port
  expression: variables.freePorts[0]

# The pod's own user is sure to be allowed. OpenShift allows each namespace a range, unless users are the pod's own.
- name: securityContexts
  expression: >-
    variables.allContainers.filter(c, c.name in variables.targets).map(c, c.?securityContext.orValue({})) +
    [object.spec.?securityContext.orValue({})]
- name: openShiftUsers
  expression: dyn(namespaceObject).?metadata.?annotations[?"openshift.io/sa.scc.uid-range"].orValue("")
- name: user
  expression: >-
    variables.securityContexts.map(s, int(s.?runAsUser.orValue(0))).filter(id, id > 0)[?0].orValue(
      variables.openShiftUsers != "" && object.spec.?hostUsers.orValue(true) ?
        int(variables.openShiftUsers.find("^[0-9]+")) :
        65532)
- name: group
  expression: variables.securityContexts.filter(s, has(s.runAsGroup)).map(s, int(s.runAsGroup))[?0].orValue(variables.user)
{{- end }}
