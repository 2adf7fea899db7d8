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
          files: ["**/gpulog/**", "**/internal/source/files/**", "**/internal/source/quda/**", "**/internal/source/torchtrace/**", "**/internal/source/demo/**", "!$test"]
          deny:
            - pkg: github.com/gpuexporter/gpu-exporter/exporter
            - pkg: github.com/gpuexporter/gpu-exporter/otelbridge
            - pkg: github.com/gpuexporter/gpu-exporter/internal/output/dump
            - pkg: github.com/gpuexporter/gpu-exporter/internal/output/lines
            - pkg: github.com/prometheus
        sinks-know-no-source:
          files: ["**/exporter/*.go", "**/otelbridge/**", "**/internal/output/dump/**", "**/internal/output/lines/**", "!$test"]
          deny:
            - pkg: github.com/gpuexporter/gpu-exporter/internal/source/files
            - pkg: github.com/gpuexporter/gpu-exporter/internal/source/quda
            - pkg: github.com/gpuexporter/gpu-exporter/internal/source/torchtrace
            - pkg: github.com/gpuexporter/gpu-exporter/internal/source/demo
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
