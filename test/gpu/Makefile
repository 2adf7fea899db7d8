# Builds all that the GPU tests and benchmarks run, into build/gpu. It needs no GPU.
# The folder can then be copied to a machine that has one, but no Go.
ARCH ?= sm_90
CUDA_HOME ?= $(or $(CUDA13_HOME),/usr/local/cuda)
CUDA12_HOME ?= /usr/local/cuda-12

root := $(abspath ../..)
out := $(root)/build/gpu
target = $(firstword $(wildcard $(1)/targets/*))
headers := $(wildcard $(root)/gpulog/include/gpulog/* programs/*.cuh ../c/*.hpp)
sources := $(shell find $(root)/cmd $(root)/internal $(root)/gpulog $(root)/exporter $(root)/otelbridge $(root)/tracegen -type f)
lib := $(out)/lib/libgpulog.so
flags = -std=c++17 -O2 -I$(root)/gpulog/include -Werror all-warnings -Wno-deprecated-gpu-targets
link = -L$(out)/lib -L$(call target,$(1))/lib/stubs -Xlinker --as-needed,-rpath,'$$ORIGIN/lib' -lgpulog -lcuda
nvcc = $(CUDA_HOME)/bin/nvcc $(flags) -arch=$(ARCH)

vpath %.cu programs demo $(root)/bench/gpu $(root)/examples/solver $(root)/examples/probes $(root)/gpulog/mumax/example

all: $(addprefix $(out)/,gpu.test log timers meters launch solver heat transpose known.ptx known-probes.ptx opencl \
	opencl_observer bench-log bench-meters bench-probes stencil.ptx launches.so discard.so callbacks.so compare device.test fake.test)
ifneq ($(wildcard $(CUDA12_HOME)/bin/nvcc),)
all: $(addprefix $(out)/,log-cuda12 cupti12/libcupti.so.12 mumax relax.ptx)
endif

$(out)/bin/gpu-exporter: $(sources)
	cd $(root) && go build -ldflags='-s -w' -o $@ ./cmd/gpu-exporter

$(lib): $(shell find $(root)/gpulog/agent -type f) $(headers)
	mkdir -p $(@D) && cd $(root)/gpulog/agent && $(CC) -g -o $@ @sources @flags

$(out)/gpu.test: $(wildcard *.go) $(out)/bin/gpu-exporter
	go test -c -tags gpu -ldflags='-s -w' -o $@ .

$(out)/device.test: $(out)/bin/gpu-exporter
	cd $(root) && go test -c -ldflags='-s -w' -o $@ ./internal/device

$(out)/fake.test: $(wildcard ../fake/*.go) $(out)/bin/gpu-exporter
	go test -c -ldflags='-s -w' -o $@ ../fake

$(out)/compare: $(wildcard $(root)/bench/gpu/compare/*.go) $(out)/bin/gpu-exporter
	go build -ldflags='-s -w' -o $@ $(root)/bench/gpu/compare

$(out)/cupti12/libcupti.so.12:
	install -D $(firstword $(wildcard $(addsuffix /libcupti.so.12,$(call target,$(CUDA12_HOME))/lib $(CUDA12_HOME)/extras/CUPTI/lib64))) $@

$(out)/%: %.cu $(headers) | $(lib)
	$(nvcc) $< -o $@ $(call link,$(CUDA_HOME))

# The oldest supported toolkit and architecture, which the driver compiles further.
$(out)/log-cuda12: log.cu $(headers) | $(lib)
	$(CUDA12_HOME)/bin/nvcc $(flags) -arch=sm_70 $< -o $@ $(call link,$(CUDA12_HOME))

# A driver loads PTX only from toolkits up to its own, so the older one makes it.
ptx = $(firstword $(wildcard $(CUDA12_HOME)/bin/nvcc) $(CUDA_HOME)/bin/nvcc) $(flags) -arch=sm_75 -ptx -lineinfo -diag-suppress 177

$(out)/%.ptx: %.cu $(headers) | $(lib)
	$(ptx) $< -o $@

$(out)/known-probes.ptx: known.cu $(headers) | $(lib)
	$(ptx) -DPROBES $< -o $@

$(out)/bench-probes: stencil.cu

$(out)/launches.so: launches.cu $(headers) | $(lib)
	$(nvcc) -shared -Xcompiler -fPIC $< -o $@

$(out)/discard.so $(out)/callbacks.so: $(out)/%.so: $(root)/bench/gpu/%.c | $(lib)
	$(CC) -O2 -shared -fPIC $< -o $@ -ldl

$(out)/opencl $(out)/opencl_observer: $(out)/%: ../c/%.c | $(lib)
	$(CC) -O2 -I$(root)/gpulog/include $< -o $@ -L$(out)/lib -Wl,-rpath,'$$ORIGIN/lib' -lgpulog -lOpenCL

$(out)/mumax: $(out)/bin/gpu-exporter
	cd $(root)/gpulog/mumax && CGO_CFLAGS='-w -I$(call target,$(CUDA12_HOME))/include' \
		CGO_LDFLAGS='-L$(call target,$(CUDA12_HOME))/lib/stubs' go build -ldflags='-s -w' -o $@ ./example
