package gpulog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Settings are changes to ask of running producers. A nil field changes nothing.
type Settings struct {
	Level  *Level // records below it are not written
	Paused *bool  // whether kernel timers are paused
}

// Control passes settings to the running producers in dir, and returns how many there were.
// They take effect within about 100 ms.
func Control(dir string, s Settings) (producers int, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), Extension) {
			continue
		}
		m, openErr := openMapped(filepath.Join(dir, entry.Name()))
		if openErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", entry.Name(), openErr))
			continue
		}
		if locked(m.file, producerByte) {
			producers++
			err = errors.Join(err, guard(func() error { s.store(m.header); return nil }))
		}
		m.close()
	}
	return producers, err
}

func (s Settings) store(h *fileHeader) {
	if s.Level != nil {
		h.Level.Store(uint32(*s.Level) + 1)
	}
	if s.Paused != nil && *s.Paused {
		h.Pause.Store(2)
	} else if s.Paused != nil {
		h.Pause.Store(1)
	}
}
