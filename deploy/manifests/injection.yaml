# `go test ./test/deploy -update` writes this from the chart.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata:
  name: gpu-exporter-sidecar
  labels:
    app.kubernetes.io/name: gpu-exporter
    app.kubernetes.io/instance: gpu-exporter
# It runs on a pod once with no parameter, and once with each of the namespace's LimitRanges, in any order.
# It runs again if anything changed the pod afterwards.
spec:
  failurePolicy: Ignore # a pod that cannot get the sidecar still runs
  reinvocationPolicy: IfNeeded
  paramKind: { apiVersion: v1, kind: LimitRange }
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
  matchConditions:
    - name: has-the-label-or-a-gpu
      expression: >-
        object.metadata.?labels[?"gpu-exporter/inject"].hasValue() ?
          object.metadata.labels["gpu-exporter/inject"] == "true" :
          has(object.spec.resourceClaims) ||
          (object.spec.?initContainers.orValue([]) + object.spec.containers).exists(c,
            c.?resources.?limits.orValue({}).exists(resource, amount,
              resource.matches("^nvidia\\.com/") && amount != "0"))
    - name: is-not-skipped
      expression: '!object.metadata.?labels[?"gpu-exporter/skipped"].hasValue()'
    - name: is-not-a-static-pod
      expression: '!object.metadata.?annotations[?"kubernetes.io/config.mirror"].hasValue()'
  variables:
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
          "volume-mib": "256", "timers": "light", "nvtx": "false", "opencl": "false",
          "blame": "false", "nccl": "true"
        }.transformMap(key, value, string(variables.annotations[?("gpu-exporter/" + key)].orValue(value)))
    
    # The names of the containers that get the library.
    - name: targets
      expression: >-
        variables.settings.containers != "" ?
          variables.settings.containers.split(",").map(name, name.trim()) :
          variables.allContainers.map(c, string(c.name)).filter(name, !name.matches("^((istio|linkerd|consul|kuma)-.*|vault-agent(-init)?|queue-proxy|daprd)$"))
    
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
    - name: names
      expression: >-
        [
          {"label": "gpu-exporter/workload"},
          {"label": "ray.io/cluster", "ending": "ray.io/serve" in variables.labels ?
            "(-raycluster)?-[bcdfghjklmnpqrstvwxz2456789]{5}$" :
            "(-(29|[34][0-9])[0-9]{6}|-raycluster)+-[bcdfghjklmnpqrstvwxz2456789]{5}$"},
          {"label": "leaderworkerset.sigs.k8s.io/name"},
          {"label": "jobset.sigs.k8s.io/jobset-name"},
          {"label": "training.kubeflow.org/job-name"},
          {"label": "volcano.sh/job-name"},
          {"label": "batch.kubernetes.io/job-name", "ending": "-(29|[34][0-9])[0-9]{6}$", "only": "-(29|[34][0-9])[0-9]{6}$"},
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
          [9402,9403,9404,9405,9406,9407,9408,9409].filter(port, !variables.mentions.contains(string(port)))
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
    - name: asked
      expression: >-
        {
          "requests": {
            "cpu": variables.settings.cpu != "" ? variables.settings.cpu : "250m",
            "memory": variables.settings.memory != "" ? variables.settings.memory : "128Mi",
          }.transformMap(resource, amount, amount != "", amount),
          "limits": {
            "cpu": variables.settings.cpu != "" ? variables.settings.cpu : "250m",
            "memory": variables.settings.memory != "" ? variables.settings.memory : "128Mi",
          }.transformMap(resource, amount, amount != "", amount),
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
          dyn({"name": dyn("GPU_EXPORTER_MEMORY_LIMIT"), "valueFrom": dyn({"resourceFieldRef": dyn({"divisor": dyn("1"), "resource": dyn("limits.memory")})})}) :
          dyn({
            "name": "GPU_EXPORTER_MEMORY_LIMIT",
            "value": string(int(quantity(variables.wanted.limits.?memory.orValue("128Mi")).asApproximateFloat()))
          })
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
    - name: ourVolumes
      expression: '["gpulog", "gpulog-lib", ]'
    - name: ourContainers
      expression: '["gpu-exporter-install", "gpu-exporter", ]'
    - name: ourPlaces
      expression: variables.initContainers.transformList(i, c, c.name in variables.ourContainers, i)
    - name: mounts
      expression: >-
        dyn([dyn({"mountPath": dyn("/.gpulog/shared"), "name": dyn("gpulog")}), dyn({"mountPath": dyn("/.gpulog/library"), "name": dyn("gpulog-lib"), "readOnly": dyn(true)})])
    - name: env
      expression: >-
        [
          dyn({"name": dyn("CUDA_INJECTION64_PATH"), "value": dyn("/.gpulog/library/lib/libgpulog.so")}),
          dyn({"name": dyn("GPULOG_BLAME"), "value": dyn(variables.settings.blame == "true" ? "1" : "")}),
          dyn({"name": dyn("GPULOG_BUDGET"), "value": dyn(string(int(variables.settings["volume-mib"]) - 1))}),
          dyn({"name": dyn("GPULOG_DIR"), "value": dyn("/.gpulog/shared/logs")}),
          dyn({"name": dyn("GPULOG_MODE"), "value": dyn(variables.settings.timers == "exact" ? "exact" : "")}),
          dyn({"name": dyn("GPULOG_NCCL"), "value": dyn(variables.settings.nccl == "true" ? "" : "off")}),
          dyn({"name": dyn("GPULOG_WORKLOAD"), "value": dyn(variables.workload)}),
          dyn({"name": dyn("NVTX_INJECTION64_PATH"), "value": dyn(variables.settings.nvtx == "true" ? "/.gpulog/library/lib/libgpulog.so" : "")}),
          dyn({"name": dyn("OPENCL_LAYERS"), "value": dyn(variables.settings.opencl == "true" ? "/.gpulog/library/lib/libgpulog.so" : "")}),
        ].filter(e, e.value != "")
    
    # A container's own variables win, but those of its envFrom would lose to ours, and cannot be read here. Repeating a name
    # with an optional reference would do, but other policies refuse that or drop it. So a container with envFrom leaves its
    # name to the sidecar, and its library is a link that the installer makes, from each value that it may have.
    - name: envOf
      expression: >-
        variables.allContainers.transformMapEntry(i, c, {
          c.name: !has(c.envFrom) ? variables.env : variables.env
            .filter(e, e.name != "GPULOG_WORKLOAD")
            .map(e, e.name != "CUDA_INJECTION64_PATH" ? e : dyn({"name": e.name, "value": dyn("/.gpulog/library/containers/" + c.name + "/libgpulog.so")}))
        })
    - name: addedEnv
      expression: >-
        variables.allContainers.transformMapEntry(i, c, {
          c.name: variables.envOf[c.name].filter(e, !c.?env.orValue([]).exists(own, own.name == e.name))
        })
    - name: linked
      expression: >-
        variables.allContainers.filter(c,
          c.name in variables.targets && has(c.envFrom) && variables.addedEnv[c.name].exists(e, e.name == "CUDA_INJECTION64_PATH"))
    
    # Each source is the words CONTAINER.N, kind, name and key. Only as text can the lists of all containers be joined.
    - name: linkSources
      expression: >-
        variables.linked
          .map(c, c.envFrom.transformList(i, source, "CUDA_INJECTION64_PATH".matches("^\\Q" + source.?prefix.orValue("") + "\\E."), [
            string(c.name) + "." + string(i + 1),
            has(source.secretRef) ? "secretKeyRef" : "configMapKeyRef",
            string(source.?secretRef.or(source.?configMapRef).value().name),
            "CUDA_INJECTION64_PATH".substring(size(source.?prefix.orValue("")))
          ].join(" ")).join(","))
          .join(",").split(",").filter(source, source != "").map(source, source.split(" "))
    - name: linkEnv
      expression: >-
        variables.linked.map(c, dyn({
          "name": dyn("GPULOG_LINK." + c.name + ".0"),
          "value": variables.env.filter(e, e.name == "CUDA_INJECTION64_PATH")[0].value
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

    - name: hasSidecar
      expression: size(variables.ourPlaces) == size(variables.ourContainers)
    - name: usesOurNames
      expression: >-
        object.spec.?volumes.orValue([]).exists(v, v.name in variables.ourVolumes) ||
        variables.allContainers.exists(c,
          c.name in variables.ourContainers || c.?volumeMounts.orValue([]).exists(m, m.mountPath.matches("^/+([.]gpulog(/|$)|$)")))
    - name: pullSecrets
      expression: 'dyn([])'
    - name: canPull
      expression: >-
        size(variables.pullSecrets) == 0 ||
        object.spec.?imagePullSecrets.orValue([]).exists(secret, secret.?name.orValue("") in variables.pullSecrets)
    # Why the pod cannot have the sidecar, and what to do; or nothing.
    - name: obstacle
      expression: >-
        object.spec.?os.?name.or(object.spec.?nodeSelector[?"kubernetes.io/os"]).orValue("linux") != "linux" ?
          ["not-linux", "The sidecar runs only on Linux."] :
        variables.usesOurNames ?
          ["names-taken", "A container, volume or mount of this pod has a name that the sidecar needs."] :
        size(variables.badSettings) > 0 ?
          ["bad-annotation", "Correct the annotation " + variables.badSettings[0] + "."] :
        !variables.canPull ?
          ["no-pull-secret", "Add the pull secret " + variables.pullSecrets.join(" or ") + " to this pod, or to its service account if it names none itself."] :
        size(variables.freePorts) == 0 ?
          ["no-free-port", "Choose a port for the sidecar with the annotation gpu-exporter/port."] :
          []
    - name: noRoom
      expression: '["no-room", "A LimitRange, or the resources of the pod as a whole, leave no room for the sidecar."]'
  mutations:
    # One patch adds everything, so that a pod gets all of it or none.
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          variables.hasSidecar ? [] :
          ["labels", "annotations"].filter(key, !(key in object.metadata)).map(key, JSONPatch{op: "add", path: "/metadata/" + key, value: {}}) +
          (size(variables.obstacle) > 0 ?
            [
              JSONPatch{op: "add", path: "/metadata/labels/gpu-exporter~1skipped", value: variables.obstacle[0]},
              JSONPatch{op: "add", path: "/metadata/annotations/gpu-exporter~1skipped", value: variables.obstacle[1]}
            ] :
            object.spec.containers.transformList(i, c, c.name in variables.targets,
              JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/volumeMounts", value: c.?volumeMounts.orValue([]) + variables.mounts}) +
            object.spec.containers.transformList(i, c, c.name in variables.targets,
              JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/env", value: c.?env.orValue([]) + variables.addedEnv[c.name]}) +
            variables.initContainers.transformList(i, c, c.name in variables.targets,
              JSONPatch{op: "add", path: "/spec/initContainers/" + string(i) + "/volumeMounts", value: c.?volumeMounts.orValue([]) + variables.mounts}) +
            variables.initContainers.transformList(i, c, c.name in variables.targets,
              JSONPatch{op: "add", path: "/spec/initContainers/" + string(i) + "/env", value: c.?env.orValue([]) + variables.addedEnv[c.name]}) +
            (has(object.spec.initContainers) ? [] : [JSONPatch{op: "add", path: "/spec/initContainers", value: []}]) +
            [
              JSONPatch{op: "add", path: "/spec/volumes", value: object.spec.?volumes.orValue([]) + dyn([dyn({"emptyDir": dyn({"medium": dyn("Memory"), "sizeLimit": dyn(variables.settings["volume-mib"] + "Mi")}), "name": dyn("gpulog")}), dyn({"emptyDir": dyn({"sizeLimit": dyn("16Mi")}), "name": dyn("gpulog-lib")})])},
              JSONPatch{op: "add", path: "/spec/initContainers/0", value: dyn({"args": dyn([dyn("install"), dyn("--best-effort"), dyn("--shared-dir=/.gpulog/shared/logs"), dyn("/.gpulog/library")]), "env": dyn([dyn({"name": dyn("NVIDIA_VISIBLE_DEVICES"), "value": dyn("void")})]), "image": dyn("ghcr.io/gpuexporter/gpu-exporter:0.1.0"), "imagePullPolicy": dyn("IfNotPresent"), "name": dyn("gpu-exporter-install"), "resources": dyn(variables.resources), "securityContext": dyn({"allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": dyn([dyn("ALL")])}), "readOnlyRootFilesystem": dyn(true), "runAsGroup": dyn(variables.group), "runAsNonRoot": dyn(true), "runAsUser": dyn(variables.user), "seccompProfile": dyn({"type": dyn("RuntimeDefault")})}), "volumeMounts": dyn([dyn({"mountPath": dyn("/.gpulog/shared"), "name": dyn("gpulog")}), dyn({"mountPath": dyn("/.gpulog/library"), "name": dyn("gpulog-lib")}), dyn({"mountPath": dyn("/var/run/secrets/kubernetes.io/serviceaccount"), "name": dyn("gpulog-lib"), "readOnly": dyn(true)})])})},
              JSONPatch{op: "add", path: "/spec/initContainers/1", value: dyn({"args": dyn([dyn("serve"), dyn("--sidecar"), dyn("--web.listen-address=:$(GPU_EXPORTER_PORT)")]), "env": dyn([dyn({"name": dyn("NODE_NAME"), "valueFrom": dyn({"fieldRef": dyn({"fieldPath": dyn("spec.nodeName")})})}), dyn({"name": dyn("POD_UID"), "valueFrom": dyn({"fieldRef": dyn({"fieldPath": dyn("metadata.uid")})})}), dyn({"name": dyn("NVIDIA_VISIBLE_DEVICES"), "value": dyn("void")}), dyn({"name": dyn("GPULOG_DIR"), "value": dyn("/.gpulog/shared/logs")}), dyn({"name": dyn("GPULOG_WORKLOAD"), "value": dyn(variables.workload)}), dyn({"name": dyn("GPU_EXPORTER_PORT"), "value": dyn(string(variables.port))}), dyn({"name": dyn("GPU_EXPORTER_SHARED_AS"), "value": dyn(variables.onHostNetwork ? "$(POD_UID)" : "")}), dyn({"name": dyn("GPU_EXPORTER_SIDECAR_URL"), "value": dyn("http://127.0.0.1:$(GPU_EXPORTER_PORT)/metrics?pod=$(POD_UID)")}), dyn({"name": dyn("GPU_EXPORTER_SCRAPERS"), "value": dyn("0")}), dyn({"name": dyn("GPU_EXPORTER_SCRAPE_INTERVAL"), "value": dyn("15s")}), dyn(variables.memoryLimit)]), "image": dyn("ghcr.io/gpuexporter/gpu-exporter:0.1.0"), "imagePullPolicy": dyn("IfNotPresent"), "name": dyn("gpu-exporter"), "ports": dyn(variables.onHostNetwork ? [] : [{"name": dyn("gpu-exporter"), "containerPort": dyn(variables.port)}]), "resources": dyn(variables.resources), "restartPolicy": dyn("Always"), "securityContext": dyn({"allowPrivilegeEscalation": dyn(false), "capabilities": dyn({"drop": dyn([dyn("ALL")])}), "readOnlyRootFilesystem": dyn(true), "runAsGroup": dyn(variables.group), "runAsNonRoot": dyn(true), "runAsUser": dyn(variables.user), "seccompProfile": dyn({"type": dyn("RuntimeDefault")})}), "volumeMounts": dyn([dyn({"mountPath": dyn("/.gpulog/shared"), "name": dyn("gpulog")}), dyn({"mountPath": dyn("/var/run/secrets/kubernetes.io/serviceaccount"), "name": dyn("gpulog-lib"), "readOnly": dyn(true)})])})},
              JSONPatch{op: "add", path: "/metadata/labels/gpu-exporter~1inject", value: "true"}
            ] +
            variables.linkEnv.map(e, JSONPatch{op: "add", path: "/spec/initContainers/0/env/-", value: e}) +
            // The monitor finds a port that is not declared by this annotation.
            (variables.onHostNetwork ? [JSONPatch{op: "add", path: "/metadata/annotations/gpu-exporter~1port", value: string(variables.port)}] : []) +
            // OpenShift sets a profile where it allows one.
            (variables.openShiftUsers == "" ? [] : ["0", "1"].map(i,
              JSONPatch{op: "remove", path: "/spec/initContainers/" + i + "/securityContext/seccompProfile"}))
          )
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          !variables.hasSidecar || size(variables.forContainers) == 0 ? [] :
          variables.ourPlaces.map(i, JSONPatch{op: "add", path: "/spec/initContainers/" + string(i) + "/resources", value: variables.fitted})
    # If the pod would now be refused, all of it goes again.
    - patchType: JSONPatch
      jsonPatch:
        expression: |-
          !variables.hasSidecar || variables.fits ? [] :
          ["labels", "annotations"].filter(key, !(key in object.metadata)).map(key, JSONPatch{op: "add", path: "/metadata/" + key, value: {}}) +
          [
            JSONPatch{op: "add", path: "/metadata/labels/gpu-exporter~1skipped", value: variables.noRoom[0]},
            JSONPatch{op: "add", path: "/metadata/annotations/gpu-exporter~1skipped", value: variables.noRoom[1]}
          ] +
          object.spec.containers.transformList(i, c, c.name in variables.ourEnv,
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/volumeMounts", value: c.volumeMounts.filter(m, !(m.name in variables.ourVolumes))}) +
          object.spec.containers.transformList(i, c, c.name in variables.ourEnv,
            JSONPatch{op: "add", path: "/spec/containers/" + string(i) + "/env", value: c.?env.orValue([]).filter(e, !(e.name in variables.ourEnv[c.name]))}) +
          variables.initContainers.transformList(i, c, c.name in variables.ourEnv,
            JSONPatch{op: "add", path: "/spec/initContainers/" + string(i) + "/volumeMounts", value: c.volumeMounts.filter(m, !(m.name in variables.ourVolumes))}) +
          variables.initContainers.transformList(i, c, c.name in variables.ourEnv,
            JSONPatch{op: "add", path: "/spec/initContainers/" + string(i) + "/env", value: c.?env.orValue([]).filter(e, !(e.name in variables.ourEnv[c.name]))}) +
          // Each removal moves the later ones up.
          variables.ourPlaces.transformList(removed, i, JSONPatch{op: "remove", path: "/spec/initContainers/" + string(i - removed)}) +
          [JSONPatch{op: "add", path: "/spec/volumes", value: object.spec.volumes.filter(v, !(v.name in variables.ourVolumes))}]
---
# Source: gpu-exporter/templates/injection.yaml
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: gpu-exporter-sidecar
  labels:
    app.kubernetes.io/name: gpu-exporter
    app.kubernetes.io/instance: gpu-exporter
spec:
  policyName: gpu-exporter-sidecar
  matchResources:
    objectSelector:
      matchLabels: { gpu-exporter/inject: "true" }
---
# Source: gpu-exporter/templates/injection.yaml
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: gpu-exporter-sidecar-limit-ranges
  labels:
    app.kubernetes.io/name: gpu-exporter
    app.kubernetes.io/instance: gpu-exporter
spec:
  policyName: gpu-exporter-sidecar
  matchResources:
    objectSelector:
      matchLabels: { gpu-exporter/inject: "true" }
  paramRef: { selector: {}, parameterNotFoundAction: Allow }
---
# Source: gpu-exporter/templates/injection.yaml
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: gpu-exporter-sidecar-namespaces
  labels:
    app.kubernetes.io/name: gpu-exporter
    app.kubernetes.io/instance: gpu-exporter
spec:
  policyName: gpu-exporter-sidecar
  matchResources:
    namespaceSelector:
      matchLabels: { gpu-exporter/inject: "true" }
---
# Source: gpu-exporter/templates/injection.yaml
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: gpu-exporter-sidecar-namespaces-limit-ranges
  labels:
    app.kubernetes.io/name: gpu-exporter
    app.kubernetes.io/instance: gpu-exporter
spec:
  policyName: gpu-exporter-sidecar
  matchResources:
    namespaceSelector:
      matchLabels: { gpu-exporter/inject: "true" }
  paramRef: { selector: {}, parameterNotFoundAction: Allow }
