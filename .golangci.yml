version: "2"
run:
  build-tags: [gpu]
linters:
  enable: [depguard, errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    staticcheck:
      checks: [all, -QF*, -ST1000]
    depguard:
      rules:
        sources-know-no-sink:
          files: ["**/gpulog/**", "**/internal/files/**", "**/internal/quda/**", "**/internal/torchtrace/**", "**/internal/demo/**", "!$test"]
          deny:
            - pkg: github.com/gpuexporter/gpu-exporter/exporter
            - pkg: github.com/gpuexporter/gpu-exporter/otelbridge
            - pkg: github.com/gpuexporter/gpu-exporter/internal/dump
            - pkg: github.com/gpuexporter/gpu-exporter/internal/lines
            - pkg: github.com/prometheus
        sinks-know-no-source:
          files: ["**/exporter/*.go", "**/otelbridge/**", "**/internal/dump/**", "**/internal/lines/**", "!$test"]
          deny:
            - pkg: github.com/gpuexporter/gpu-exporter/internal/files
            - pkg: github.com/gpuexporter/gpu-exporter/internal/quda
            - pkg: github.com/gpuexporter/gpu-exporter/internal/torchtrace
            - pkg: github.com/gpuexporter/gpu-exporter/internal/demo
        log-knows-no-telemetry:
          files: ["**/gpulog/*.go", "!$test"]
          deny:
            - pkg: go.opentelemetry.io
        no-gpl:
          files: ["!**/gpulog/mumax/**"]
          deny:
            - pkg: github.com/mumax
              desc: it is GPL, and needs the driver to start
formatters:
  enable: [gofmt]
