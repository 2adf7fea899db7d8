resources: [job.yaml]
components: [../../kustomize]
