package timeline

import (
	"bufio"
	"container/heap"
	"errors"
	"io"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace/spill"
)

const spansInRun = 1 << 15

// sorter is an external merge sort, so that a trace of any length is put in order in a few MiB.
type sorter struct {
	unsorted []span
	runs     runs
	store    spill.Buffer
	encoded  []byte // scratch space
	err      error  // after which it takes no more
}

func (s *sorter) add(next span) {
	if s.err != nil {
		return
	}
	s.unsorted = append(s.unsorted, next)
	if len(s.unsorted) == spansInRun {
		s.endRun()
	}
}

func (s *sorter) endRun() {
	slices.SortFunc(s.unsorted, compareSpans)
	var codec spanCodec
	s.encoded = s.encoded[:0]
	for _, next := range s.unsorted {
		s.encoded = codec.append(s.encoded, next)
	}

	stored, err := s.store.Add(s.encoded)
	if err != nil {
		s.err = err
		return
	}
	r := &run{in: bufio.NewReader(stored)}
	s.runs = append(s.runs, r)
	s.unsorted = s.unsorted[:0]
	s.err = r.advance()
}

// drain hands use all the spans in order, or none if some could not be kept.
func (s *sorter) drain(use func(span)) error {
	if s.err == nil && len(s.unsorted) > 0 {
		s.endRun()
	}
	if s.err != nil {
		return s.err
	}

	heap.Init(&s.runs)
	for len(s.runs) > 0 {
		first := s.runs[0]
		use(first.next)

		switch err := first.advance(); {
		case err == nil:
			heap.Fix(&s.runs, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&s.runs)
		default:
			return err
		}
	}
	return nil
}

func (s *sorter) close() {
	s.store.Close()
	*s = sorter{}
}

// run is some spans that are in order.
type run struct {
	next  span
	in    *bufio.Reader // has those after next
	codec spanCodec
}

func (r *run) advance() (err error) {
	r.next, err = r.codec.read(r.in)
	return err
}

// runs is a heap, by each one's next span.
type runs []*run

func (r runs) Len() int           { return len(r) }
func (r runs) Less(i, j int) bool { return compareSpans(r[i].next, r[j].next) < 0 }
func (r runs) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *runs) Push(x any)        { *r = append(*r, x.(*run)) }

func (r *runs) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}
