resources: [deployment.yaml]
components: [../../kustomize]
