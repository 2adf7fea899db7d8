package gpulog

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/shm"
	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
)

// Settings are changes to ask of running producers. A nil field changes nothing.
type Settings struct {
	Level  *Level // records below it are not written
	Paused *bool  // whether kernel timers are paused
	Exact  *bool  // whether they are exact, or light. Either resumes them

	// For is how long exact timers last, after which a producer goes back to what it did before. 0 means for good.
	For time.Duration
}

// longestRequest is what a log's header can hold.
const longestRequest = math.MaxUint32 * time.Millisecond

// Check says why the settings cannot be asked for, if they cannot.
func (s Settings) Check() error {
	switch {
	case s.Exact != nil && s.Paused != nil && *s.Paused:
		return errors.New("timers cannot be paused and change their mode at once")
	case s.For == 0:
		return nil
	case s.Exact == nil || !*s.Exact:
		return errors.New("only exact timers can be asked for a limited time")
	case s.For < time.Millisecond || s.For > longestRequest:
		return fmt.Errorf("exact timers can last from 1ms to 49 days, and not %v", s.For)
	}
	return nil
}

// Control passes settings to the running producers in dir, and returns how many there were.
// They take effect within about 100 ms.
func Control(dir string, s Settings) (producers int, err error) {
	if err := s.Check(); err != nil {
		return 0, err
	}
	logs, err := openRunning(dir)
	for _, log := range logs {
		err = errors.Join(err, s.request(log.header))
		log.close()
	}
	return len(logs), err
}

// openRunning maps the logs in dir whose producers run. An error concerns the others.
func openRunning(dir string) (logs []*mappedLog, err error) {
	folder, err := shm.OpenDir(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()

	for _, name := range folder.List() {
		if !strings.HasSuffix(name, Extension) {
			continue
		}
		log, openErr := openMapped(folder, name)
		switch {
		case openErr != nil:
			err = errors.Join(err, fmt.Errorf("%s: %w", name, openErr))
		case log.producerLives():
			logs = append(logs, log)
		default:
			log.close()
		}
	}
	return logs, err
}

// request leaves the settings in a log's header, for its producer to find.
func (s Settings) request(header *wire.Header) error {
	return shm.Guard(func() error {
		if s.Level != nil {
			header.Level.Store(uint32(*s.Level) + 1)
		}
		if request := s.timersRequest(); request != 0 {
			header.RequestMillis.Store(uint32(s.For.Milliseconds()))
			header.Pause.Store(request)
		}
		return nil
	})
}

// timersRequest returns 0 if the settings leave the timers alone.
func (s Settings) timersRequest() uint32 {
	switch {
	case s.Exact != nil && *s.Exact:
		return wire.ExactRequest
	case s.Exact != nil:
		return wire.LightRequest
	case s.Paused == nil:
		return 0
	case *s.Paused:
		return wire.PauseRequest
	default:
		return wire.ResumeRequest
	}
}

// requestedLevel returns the threshold that was last asked for in a log's header, if one was.
func requestedLevel(header *wire.Header) (Level, bool) {
	request := header.Level.Load()
	if request == 0 || request-1 > uint32(Off) {
		return 0, false
	}
	return Level(request - 1), true
}
