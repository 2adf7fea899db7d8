package commands

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

const (
	otherScreen = "\x1b[?1049h"
	usualScreen = "\x1b[?1049l"
)

func TestTopFollowsTheKeysAndGivesTheTerminalBack(t *testing.T) {
	e := e2e.Start(t, nil, "replay", testkit.Path("testdata", "incidents", "hang-ddp-light.gpulog.gz"))
	start := fmt.Sprintf("stty rows 24 cols 80; TERM=xterm %s top %s; echo code$?\n", e2e.Binary(t), e.Address)

	s := startShell(t)
	s.enter(start, otherScreen, "Hang:")
	s.enter("5", "reads")
	s.enter("q", usualScreen, "code0", "prompt>")

	// The keys work while the exporter does not answer.
	s.enter(start, otherScreen, "Hang:")
	testkit.Check(t, e.Cmd.Process.Signal(syscall.SIGSTOP))
	defer func() { _ = e.Cmd.Process.Signal(syscall.SIGCONT) }()
	s.enter(ctrlC, usualScreen, "code0")
}
