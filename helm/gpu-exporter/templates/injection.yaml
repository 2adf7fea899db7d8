{{- with include "policyVersion" . }}
{{- $version := . }}
{{- $name := printf "%s-sidecar" (include "name" $) }}
{{- $sidecar := include "sidecar" (dict "root" $ "pod" (include "policy.pod" $ | fromYaml)) | fromYaml }}
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "selector" $ | nindent 4 }}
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
              resource.matches({{ toJson $.Values.sidecar.gpuResources }}) && amount != "0"))
    - name: is-not-skipped
      expression: '!object.metadata.?labels[?"gpu-exporter/skipped"].hasValue()'
    - name: is-not-a-static-pod
      expression: '!object.metadata.?annotations[?"kubernetes.io/config.mirror"].hasValue()'
  variables:
    {{- include "policy.settings" $ | nindent 4 }}

    {{- include "policy.resources" $ | nindent 4 }}

    {{- include "policy.limitRange" $ | nindent 4 }}

    {{- include "policy.parts" $sidecar | nindent 4 }}

    - name: hasSidecar
      expression: size(variables.ourPlaces) == size(variables.ourContainers)
    - name: usesOurNames
      expression: >-
        object.spec.?volumes.orValue([]).exists(v, v.name in variables.ourVolumes) ||
        variables.allContainers.exists(c,
          c.name in variables.ourContainers || c.?volumeMounts.orValue([]).exists(m, m.mountPath.matches("^/+([.]gpulog(/|$)|$)")))
    - name: pullSecrets
      expression: 'dyn({{ include "sidecar.pullSecrets" $ }})'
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
          {{ include "policy.makeMetadata" $ }} +
          (size(variables.obstacle) > 0 ?
            {{- include "policy.skip" "variables.obstacle" | nindent 12 }} :
            {{- include "policy.add" $sidecar | trim | nindent 12 }}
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
          {{ include "policy.makeMetadata" $ }} +
          {{- include "policy.skip" "variables.noRoom" | nindent 10 }} +
          {{- include "policy.remove" $sidecar | trim | nindent 10 }}
{{- range $suffix, $selector := dict "" "objectSelector" "-namespaces" "namespaceSelector" }}
{{- range $limitRanges := list false true }}
---
apiVersion: admissionregistration.k8s.io/{{ $version }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}{{ $suffix }}{{ if $limitRanges }}-limit-ranges{{ end }}
  labels:
    {{- include "selector" $ | nindent 4 }}
spec:
  policyName: {{ $name }}
  matchResources:
    {{ $selector }}:
      matchLabels: { gpu-exporter/inject: "true" }
  {{- if $limitRanges }}
  paramRef: { selector: {}, parameterNotFoundAction: Allow }
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
