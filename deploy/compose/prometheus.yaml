global: { scrape_interval: 5s }
rule_files: ["*.rules"]
scrape_configs:
  - job_name: gpu-exporter
    scrape_native_histograms: true
    static_configs:
      - targets: [gpu-exporter:9400]
  - job_name: host
    scrape_native_histograms: true
    static_configs:
      - targets: [host.docker.internal:9400]
