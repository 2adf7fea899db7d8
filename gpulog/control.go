package gpulog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
)

// Settings are changes to ask of running producers. A nil field changes nothing.
type Settings struct {
	Level  *Level // records below it are not written
	Paused *bool  // whether kernel timers are paused
}

// Control passes settings to the running producers in dir, and returns how many there were.
// They take effect within about 100 ms.
func Control(dir string, s Settings) (producers int, err error) {
	folder, err := shm.OpenDir(dir)
	if err != nil {
		return 0, err
	}
	defer folder.Close()

	for _, name := range folder.List() {
		if !strings.HasSuffix(name, Extension) {
			continue
		}
		log, openErr := openMapped(folder, name)
		if openErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, openErr))
			continue
		}

		if log.producerLives() {
			producers++
			err = errors.Join(err, s.request(log.header))
		}
		log.close()
	}
	return producers, err
}

// request leaves the settings in a log's header, for its producer to find.
func (s Settings) request(header *wire.Header) error {
	return shm.Guard(func() error {
		if s.Level != nil {
			header.Level.Store(uint32(*s.Level) + 1)
		}
		switch {
		case s.Paused == nil:
		case *s.Paused:
			header.Pause.Store(wire.PauseRequest)
		default:
			header.Pause.Store(wire.ResumeRequest)
		}
		return nil
	})
}

// requestedLevel returns the threshold that was last asked for in a log's header, if one was.
func requestedLevel(header *wire.Header) (Level, bool) {
	request := header.Level.Load()
	if request == 0 || request-1 > uint32(Off) {
		return 0, false
	}
	return Level(request - 1), true
}
