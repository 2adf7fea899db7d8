# For awaitPolicies, which gives it a new name each time. It sets the label of that name, on a pod that has it, to "seen".
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: { name: MARKER }
spec:
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector:
      matchLabels: { MARKER: unseen }
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: '[JSONPatch{op: "replace", path: "/metadata/labels/MARKER", value: "seen"}]'
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: { name: MARKER }
spec: { policyName: MARKER }
