package gpulog_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/generate"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/identifier"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var recordsHeader = testkit.Path("gpulog", "agent", "log", "records.h")

func TestGeneratedFiles(t *testing.T) {
	format := generate.Format{
		Records:   testkit.Must(generate.Load(testkit.Path("gpulog")))(t),
		Wire:      testkit.Must(generate.Load(testkit.Path("gpulog", "internal", "wire")))(t),
		Kinds:     gpulog.FrameKinds(),
		MaxNames:  gpulog.MaxNames,
		MaxStacks: gpulog.MaxStacks,
	}
	testkit.Golden(t, recordsHeader, testkit.Must(format.Header())(t))

	manual := testkit.Path("docs", "format.md")
	page := testkit.Must(os.ReadFile(manual))(t)
	testkit.Golden(t, manual, testkit.Must(format.Manual(string(page)))(t))
}

// Users' kernels include format.h, which is written by hand. Compiling records.h beside it checks that one too.
func TestTheCHeadersAgreeWithGo(t *testing.T) {
	control := reflect.TypeFor[wire.Control]()
	want := map[string]int{
		"sizeof(struct gpulog_control)": int(control.Size()),
		"GPULOG_LOG_HEAD":               frames.HeadWords + gpulog.LogHeadWords,
		"GPULOG_SITE_FRAME":             int(frames.SiteEntry),
		"GPULOG_LOG_FRAME":              int(frames.Log),
		"GPULOG_REASONS":                int(gpulog.ProducerReasons),

		// The checksum, the header and the site's id come before the origin.
		"(GPULOG_LOG_HEAD - 3) * 8": int(reflect.TypeFor[gpulog.Origin]().Size()),
	}
	for field := range control.Fields() {
		if field.IsExported() {
			name := identifier.Snake(field.Name)
			want["offsetof(struct gpulog_control, "+name+")"] = int(field.Offset)
			want["sizeof(((struct gpulog_control *)0)->"+name+")"] = int(field.Type.Size())
		}
	}
	for level := range gpulog.Off + 1 {
		want["GPULOG_LEVEL_"+strings.ToUpper(level.String())] = int(level)
	}
	for reason := range gpulog.ProducerReasons {
		want["GPULOG_"+strings.ToUpper(reason.String())] = int(reason)
	}

	var source strings.Builder
	fmt.Fprintf(&source, "#include %q\n#include %q\n", recordsHeader, testkit.Path("gpulog/include/gpulog/format.h"))
	for expression, value := range want {
		fmt.Fprintf(&source, "_Static_assert(%s == %d, \"as in Go\");\n", expression, value)
	}
	path := testkit.File(t, "check.c", source.String())
	testkit.Output(t, testkit.Command(nil, testkit.Program(t, "cc"), "-Wall", "-Werror", "-fsyntax-only", path))
}
