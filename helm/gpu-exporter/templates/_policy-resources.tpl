{{/* The policy's variables that size our containers. */}}
{{- define "policy.resources" -}}
- name: asked
  expression: >-
    {
      {{- range $field := list "requests" "limits" }}
      "{{ $field }}": {
        {{- range $resource := list "cpu" "memory" }}
        "{{ $resource }}": variables.settings.{{ $resource }} != "" ? variables.settings.{{ $resource }} : "{{ dig $field $resource "" $.Values.sidecar.resources }}",
        {{- end }}
      }.transformMap(resource, amount, amount != "", amount),
      {{- end }}
    }
# No limit may be below its request.
- name: wanted
  expression: >-
    {
      "requests": variables.asked.requests,
      "limits": variables.asked.limits.transformMap(resource, limit,
        quantity(limit).isLessThan(quantity(variables.asked.requests[?resource].orValue(limit))) ?
          variables.asked.requests[resource] :
          limit)
    }

# Our containers ask for nothing in a pod that has one budget for all, or in a BestEffort one, which then stays so.
- name: podResources
  expression: '{"requests": object.spec.?resources.?requests.orValue({}), "limits": object.spec.?resources.?limits.orValue({})}'
- name: isSized
  expression: >-
    size(variables.podResources.requests) + size(variables.podResources.limits) == 0 &&
    variables.allContainers.exists(c, ["requests", "limits"].exists(field, ["cpu", "memory"].exists(resource,
      c.?resources[?field][?resource].orValue("0") != "0")))

# A pod is evicted at the sum of its containers' limits on storage, and the sidecar's log counts.
- name: limitsStorage
  expression: variables.allContainers.exists(c, "ephemeral-storage" in c.?resources.?limits.orValue({}))
- name: resources
  expression: >-
    {"requests": "0", "limits": "1Gi"}.transformMap(field, storage,
      {
        "cpu": variables.isSized ? variables.wanted[field].?cpu.orValue("") : "",
        "memory": variables.isSized ? variables.wanted[field].?memory.orValue("") : "",
        "ephemeral-storage": variables.limitsStorage ? storage : ""
      }.transformMap(resource, amount, amount != "", amount))

# A container with no limit would be told the node's memory.
- name: memoryLimit
  expression: >-
    "memory" in variables.resources.limits ?
      {{ include "cel" (include "memoryLimitVariable" . | fromYaml) }} :
      dyn({
        "name": "GPU_EXPORTER_MEMORY_LIMIT",
        "value": string(int(quantity(variables.wanted.limits.?memory.orValue("128Mi")).asApproximateFloat()))
      })
{{- end }}

{{/*
The policy's variables that fit our containers to a LimitRange, which is its parameter. They read the pod as it is once
it has those containers.
*/}}
{{- define "policy.limitRange" -}}
- name: rules
  expression: 'params == null || params.spec.?limits.orValue(null) == null ? [] : params.spec.limits'
- name: forContainers
  expression: variables.rules.filter(rule, rule.type == "Container")[?0].orValue({})
- name: forPods
  expression: variables.rules.filter(rule, rule.type == "Pod")[?0].orValue({})
- name: sidecar
  expression: variables.initContainers.filter(c, c.name == "gpu-exporter")[0]
- name: held
  expression: '{"requests": variables.sidecar.?resources.?requests.orValue({}), "limits": variables.sidecar.?resources.?limits.orValue({})}'

# A resource that our containers did not name would get the namespace's default, which may be a GPU.
# One that is not plain needs a limit that equals its request.
- name: plainResources
  expression: '["cpu", "memory", "ephemeral-storage"]'
- name: namedRequests
  expression: >-
    (
      variables.held.requests.map(resource, resource) +
      variables.forContainers.?defaultRequest.orValue({}).filter(resource, !(resource in variables.held.requests))
    ).transformMapEntry(i, resource, {
      resource: variables.held.requests[?resource].or(variables.wanted.requests[?resource]).orValue("0")
    })
- name: named
  expression: >-
    {
      "requests": variables.namedRequests,
      "limits": variables.namedRequests.transformMap(resource, request,
        resource in variables.held.limits ||
          resource in variables.forContainers.?default.orValue({}) ||
          !(resource in variables.plainResources),
        variables.held.limits[?resource].or(variables.wanted.limits[?resource]).orValue(request))
    }
- name: inRange
  expression: >-
    variables.named.transformMap(field, amounts, amounts.transformMap(resource, amount,
      quantity(amount).isLessThan(quantity(variables.forContainers.?min[?resource].orValue(amount))) ?
        variables.forContainers.min[resource] :
      quantity(amount).isGreaterThan(quantity(variables.forContainers.?max[?resource].orValue(amount))) ?
        variables.forContainers.max[resource] :
        amount))

# A request that equals its limit is within any ratio.
- name: fitted
  expression: >-
    {
      "limits": variables.inRange.limits,
      "requests": variables.inRange.requests.transformMap(resource, amount,
        resource in variables.forContainers.?maxLimitRequestRatio.orValue({}) ?
          variables.inRange.limits[?resource].orValue(amount) :
          amount)
    }

# What runs at the same time: the pod's containers, or one of its init containers, each beside all sidecars.
- name: phases
  expression: >-
    (
      [object.spec.containers] +
      variables.initContainers.filter(c, !has(c.restartPolicy) && c.name != "gpu-exporter-install").map(c, dyn([c]))
    ).map(phase, phase + variables.initContainers.filter(c, has(c.restartPolicy)))
- name: ceilings
  expression: >-
    [
      {"field": dyn("requests"), "most": dyn(variables.podResources.requests)},
      {"field": dyn("requests"), "most": variables.forPods.?max.orValue({})},
      {"field": dyn("limits"), "most": variables.forPods.?max.orValue({})}
    ]
- name: heldNumbers
  expression: >-
    variables.held.transformMap(field, amounts, amounts.transformMap(resource, amount, quantity(amount).asApproximateFloat()))

# The margin is for rounding, and is less than the smallest amount there is.
- name: passesCeiling
  expression: >-
    variables.ceilings.exists(ceiling, ceiling.most.exists(resource, most,
      variables.heldNumbers[ceiling.field][?resource].orValue(0.0) > 0.0 &&
      variables.phases.exists(phase,
        phase.map(c, quantity(c.?resources[?ceiling.field][?resource].orValue("0")).asApproximateFloat()).sum() >
        quantity(most).asApproximateFloat() + 0.0005))) ||
    variables.podResources.limits.exists(resource, most,
      variables.heldNumbers.limits[?resource].orValue(0.0) > quantity(most).asApproximateFloat())
- name: breaksRatio
  expression: >-
    variables.forContainers.?maxLimitRequestRatio.orValue({}).exists(resource,
      variables.heldNumbers.limits[?resource].orValue(0.0) == 0.0) ||
    variables.forPods.?maxLimitRequestRatio.orValue({}).exists(resource,
      variables.heldNumbers.limits[?resource].orValue(0.0) > variables.heldNumbers.requests[?resource].orValue(0.0))
- name: isTooSmall
  expression: >-
    ["memory", "ephemeral-storage"].exists(resource,
      quantity(variables.forContainers.?max[?resource].orValue("64Mi")).isLessThan(quantity("64Mi")))
- name: takesDevice
  expression: >-
    variables.heldNumbers.requests.exists(resource, amount, amount > 0.0 && !(resource in variables.plainResources))
- name: hasOnlyHugePages
  expression: >-
    variables.held.requests.exists(resource, resource.startsWith("hugepages-")) &&
    !("cpu" in variables.held.requests || "memory" in variables.held.requests)
- name: fits
  expression: >-
    !(variables.passesCeiling || variables.breaksRatio || variables.isTooSmall || variables.takesDevice || variables.hasOnlyHugePages)
{{- end }}
