resources: [cronjob.yaml]
components: [../../kustomize]
