package ptx

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestRuntimeIsCurrent(t *testing.T) {
	module := compile(t, "runtime/probes.cu", "-arch=sm_70", "-rdc=true")
	_, body, _ := strings.Cut(module, ".address_size 64\n")

	for _, change := range []struct{ pattern, replacement string }{
		// Names get a prefix of their own, since the kernel may have been built with the same header.
		{pattern: `\b_Z`, replacement: "gpulog_Z"},
		// Functions and variables become private to the module.
		{pattern: `(?m)^\.(weak|visible) \.func`, replacement: ".func"},
		{pattern: `(?m)^\.weak `, replacement: ""},
		// The variable that libgpulog looks for stays visible, and several modules that have it can be linked.
		{pattern: `(?m)^\.visible \.const`, replacement: ".weak .const"},
		// Comments, trailing space and empty lines go.
		{pattern: `(?m)[ \t]*//.*|[ \t]+$`, replacement: ""},
		{pattern: `\n+`, replacement: "\n"},
	} {
		body = regexp.MustCompile(change.pattern).ReplaceAllString(body, change.replacement)
	}
	testkit.Golden(t, "runtime/probes.ptx", "// Generated from probes.cu. Do not edit."+body)
}
