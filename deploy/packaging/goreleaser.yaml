# deploy/release runs this in a folder that has the checkout as source, the libraries in amd64 and arm64, and common.
version: 2
project_name: gpu-exporter
snapshot:
  version_template: "{{ .Env.VERSION }}"
checksum:
  disable: true # deploy/release sums these files together with the others

builds:
  - dir: source
    main: ./cmd/gpu-exporter
    goos: [linux]
    goarch: [amd64, arm64]
    env:
      - CGO_ENABLED=1
      - CC={{ index .Env (print "CC_" .Arch) }}
    flags: [-trimpath, -buildvcs=true]
    ldflags:
      - -s -w -extldflags={{ .Env.NO_RPATH }}
      - -X github.com/prometheus/common/version.Version={{ .Version }}
      - -X github.com/prometheus/common/version.Revision={{ .Env.REVISION }}
    binary: bin/gpu-exporter

archives:
  - name_template: gpu-exporter-{{ .Version }}-linux-{{ .Arch }}
    wrap_in_directory: true
    builds_info: &root { owner: root, group: root }
    files:
      - { src: common, dst: ., info: *root }
      - { src: "{{ .Arch }}/libgpulog.so", dst: lib, strip_parent: true, info: *root }

nfpms:
  - formats: [deb, rpm]
    file_name_template: gpu-exporter-{{ .Version }}-linux-{{ .Arch }}
    description: Kernel timers, device logs and NVML readings for Prometheus and OpenTelemetry
    homepage: https://github.com/gpuexporter/gpu-exporter
    maintainer: The gpu-exporter maintainers
    license: Apache-2.0
    section: utils
    bindir: /usr
    overrides:
      deb: { dependencies: ["libc6 (>= 2.28)"] }
      rpm: { dependencies: ["glibc >= 2.28"] }
    contents:
      # The binary looks in ../lib, so the library is there on every distribution.
      - { src: "{{ .Arch }}/libgpulog.so", dst: /usr/lib/libgpulog.so }
      - { src: common/include/gpulog.h, dst: /usr/include/gpulog.h }
      - { src: common/include/gpulog, dst: /usr/include/gpulog, type: tree }
      - { src: common/lib/cmake/gpulog, dst: /usr/lib/cmake/gpulog, type: tree }
      # Red Hat's pkg-config does not look in /usr/lib.
      - { src: common/lib/pkgconfig/gpulog.pc, dst: /usr/share/pkgconfig/gpulog.pc }
      - { src: common/share, dst: /usr/share/gpu-exporter, type: tree }
      - { src: common/share/gpu-exporter.service, dst: /usr/lib/systemd/system/gpu-exporter.service }

sboms:
  - artifacts: binary
    documents: ["gpu-exporter-{{ .Version }}-linux-{{ .Arch }}.spdx.json"]
    args: [$artifact, --source-name=gpu-exporter, "--source-version={{ .Version }}", --output, spdx-json=$document]
    env: [SYFT_CHECK_FOR_APP_UPDATE=false, SYFT_GOLANG_SEARCH_LOCAL_MOD_CACHE_LICENSES=true]
