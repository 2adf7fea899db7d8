apiVersion: apps/v1
kind: Deployment
metadata:
  name: vllm
spec:
  selector:
    matchLabels: { app: vllm }
  template:
    metadata:
      labels: { app: vllm }
    spec:
      containers:
        - name: vllm
          image: vllm/vllm-openai
          args: [--model, Qwen/Qwen2.5-1.5B-Instruct]
          env: [{ name: GPULOG_WORKLOAD, value: vllm }]
          resources: { limits: { nvidia.com/gpu: 1 } }
