package chrometrace

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace/spill"
)

// waitingEvents holds events as JSON until their trace has been read to its end. It ends with close.
type waitingEvents struct {
	store  spill.Buffer
	stored []io.Reader
	latest []byte // not stored yet
	err    error  // after which no event is taken
}

func (w *waitingEvents) add(object []byte) {
	const pieceBytes = 256 << 10

	if w.err != nil {
		return
	}
	w.latest = append(w.latest, object...)
	if len(w.latest) < pieceBytes {
		return
	}

	piece, err := w.store.Add(w.latest)
	if err != nil {
		w.err = err
		return
	}
	w.stored = append(w.stored, piece)
	w.latest = w.latest[:0]
}

// drain hands use each event that was taken, and then reports whether any was not.
func (w *waitingEvents) drain(use func(object []byte)) error {
	all := io.MultiReader(io.MultiReader(w.stored...), bytes.NewReader(w.latest))
	d := jsontext.NewDecoder(all, lenient...)
	for {
		object, err := d.ReadValue()
		if errors.Is(err, io.EOF) {
			return w.err
		}
		if err != nil {
			return err
		}
		use(object)
	}
}

func (w *waitingEvents) close() { w.store.Close() }
