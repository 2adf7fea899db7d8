version: "2"
run:
  build-tags: [gpu]
  allow-parallel-runners: true
linters:
  enable: [depguard, errorlint, funlen, gocognit, lll, misspell, nakedret, nestif, unconvert]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [funlen]
  settings:
    funlen: {lines: 70, statements: -1}
    gocognit: {min-complexity: 25}
    lll: {line-length: 120, tab-width: 1}
    nakedret: {max-func-lines: 0}
    staticcheck:
      checks: [all, -QF*, -ST1000]
    # Data flows one way: sources, analysis, outputs. docs/architecture.md draws it.
    depguard:
      rules:
        the-log-knows-no-stage:
          files: ["**/gpulog/*.go", "**/gpulog/internal/**", "!$test"]
          deny:
            - pkg: github.com/gpuexporter/gpu-exporter/exporter
            - pkg: github.com/gpuexporter/gpu-exporter/otelbridge
            - pkg: github.com/gpuexporter/gpu-exporter/internal/source
            - pkg: github.com/gpuexporter/gpu-exporter/internal/analysis
            - pkg: github.com/gpuexporter/gpu-exporter/internal/output
            - pkg: github.com/prometheus
            - pkg: go.opentelemetry.io
        sources-and-analysis-know-no-output:
          files: ["**/internal/source/**", "**/internal/analysis/**", "!$test"]
          deny:
            - pkg: github.com/gpuexporter/gpu-exporter/exporter
            - pkg: github.com/gpuexporter/gpu-exporter/otelbridge
            - pkg: github.com/gpuexporter/gpu-exporter/internal/output
            - pkg: github.com/gpuexporter/gpu-exporter/internal/prom
            - pkg: github.com/prometheus
            - pkg: go.opentelemetry.io
        analysis-and-outputs-know-no-source:
          files: ["**/internal/analysis/**", "**/exporter/*.go", "**/otelbridge/**", "**/internal/output/**", "!$test"]
          deny:
            - pkg: github.com/gpuexporter/gpu-exporter/internal/source
        only-the-backend-knows-nvml:
          files: ["!**/internal/device/nvml/**", "!$test"]
          deny:
            - pkg: github.com/NVIDIA/go-nvml
        no-gpl:
          files: ["!**/gpulog/mumax/**"]
          deny:
            - pkg: github.com/mumax
              desc: it is GPL, and needs the driver to start
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
