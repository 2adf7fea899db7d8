module github.com/gpuexporter/gpu-exporter/gpulog/mumax

go 1.26.8

require (
	github.com/mumax/3 v0.0.0-20261020084628-54efa12420b2
	github.com/gpuexporter/gpu-exporter v0.0.0
)

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/fsnotify/fsnotify v1.10.1 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	go.opentelemetry.io/otel v1.48.0 // indirect
	go.opentelemetry.io/otel/trace v1.48.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/gpuexporter/gpu-exporter => ../..
