apiVersion: batch/v1
kind: CronJob
metadata:
  name: evaluate
spec:
  schedule: "0 3 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: evaluate
              image: pytorch/pytorch
              command: [python, evaluate.py]
              env: [{ name: GPULOG_WORKLOAD, value: evaluate }]
              resources: { limits: { nvidia.com/gpu: 1 } }
