package pprof

import "github.com/gpuexporter/gpu-exporter/internal/quota"

// memoryUse is that of all that waits to be sent.
const memoryUse = quota.Queues

// mostBytes bounds a profile where there is no budget.
const mostBytes = 512 << 20

// About what each part of a profile takes, with what it needs while it is encoded.
const (
	functionBytes    = 320
	textCopies       = 3 // of a function's text: its own, and two in a buffer that grows
	locationBytes    = 220
	labelSetBytes    = 600
	stackBytes       = 120
	stackFrameBytes  = 12
	sampleBytes      = 400
	sampleFrameBytes = 14
	shortcutBytes    = 64 // a process's note of where one of its stacks is summed
)

// memory is a profile's part of the budget. Its owner asks before it adds something, and then takes what that needs.
type memory struct{ account quota.Account }

func newMemory() memory { return memory{account: quota.Account{Use: memoryUse}} }

func (m *memory) limit() int { return min(m.account.Share(), mostBytes) }

// hasRoomForStack leaves a part of the room for leaves, so that kernels keep their names when they lose their stacks.
func (m *memory) hasRoomForStack() bool { return m.account.Bytes() < m.limit()/8*7 }

func (m *memory) hasRoomForLeaf() bool { return m.account.Bytes() < m.limit() }

func (m *memory) take(bytes int) { m.account.Force(bytes) }
