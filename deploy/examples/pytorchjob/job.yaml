# Kustomize cannot merge lists in a custom resource, so each replica names the four that are added to.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: train
spec:
  pytorchReplicaSpecs:
    Master:
      template:
        metadata:
          labels: { app: train }
        spec:
          volumes: []
          initContainers: []
          containers:
            - name: pytorch
              image: pytorch/pytorch
              command: [torchrun, train.py]
              env: [{ name: GPULOG_WORKLOAD, value: train }]
              volumeMounts: []
              resources: { limits: { nvidia.com/gpu: 8 } }
    Worker:
      replicas: 3
      template:
        metadata:
          labels: { app: train }
        spec:
          volumes: []
          initContainers: []
          containers:
            - name: pytorch
              image: pytorch/pytorch
              command: [torchrun, train.py]
              env: [{ name: GPULOG_WORKLOAD, value: train }]
              volumeMounts: []
              resources: { limits: { nvidia.com/gpu: 8 } }
