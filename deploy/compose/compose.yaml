# The demo with Prometheus, Grafana and Jaeger: http://localhost:3000. Build the image first.
# For your own program, stop the gpu-exporter service and use `gpu-exporter run`, as docs/deploy.md says.
services:
  gpu-exporter:
    image: ${GPU_EXPORTER_IMAGE:-gpu-exporter}
    command: [demo, --web.listen-address=:9400]
    user: "65532:65532"
    environment:
      NVIDIA_VISIBLE_DEVICES: void
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: http://jaeger:4318/v1/traces
  prometheus:
    image: prom/prometheus:v3.8.0
    command: [--config.file=/etc/prometheus/prometheus.yaml, --enable-feature=exemplar-storage]
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yaml:ro
      - ../../helm/gpu-exporter/rules.yaml:/etc/prometheus/gpu-exporter.rules:ro
  jaeger:
    image: jaegertracing/jaeger:2.10.0
    ports: ["127.0.0.1:4318:4318"]
  grafana:
    image: grafana/grafana:12.2.0
    ports: ["127.0.0.1:3000:3000"]
    environment: { GF_AUTH_ANONYMOUS_ENABLED: "true", GF_AUTH_ANONYMOUS_ORG_ROLE: Editor }
    volumes:
      - ./datasources.yaml:/etc/grafana/provisioning/datasources/gpu-exporter.yaml:ro
      - ./dashboards.yaml:/etc/grafana/provisioning/dashboards/gpu-exporter.yaml:ro
      - ../../helm/gpu-exporter/dashboards:/var/lib/grafana/dashboards:ro
