//go:build cgo && linux

package nvml

import (
	"math"
	"slices"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// source says how NVML gives a reading, in NVML's own unit.
type source struct {
	read     func(*pass) (float64, nvml.Return)
	fields   []fieldID        // that read needs; those of all readings are fetched in one call
	gpm      nvml.GpmMetricId // likewise
	function string           // that read calls, if some drivers lack it
}

// notYet is the result of a reading that has no value now, such as one that takes two passes in the first.
const notYet = nvml.ERROR_NO_DATA

type number interface {
	~int | ~int32 | ~uint32 | ~uint64
}

// unmarked gives NaN for NVML's marker for "no value", which has every bit of an unsigned number set.
func unmarked[N number](n N) float64 {
	if n > 0 && n+1 == 0 {
		return math.NaN()
	}
	return float64(n)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// call reads a function that returns one number.
func call[N number](get func(nvml.Device) (N, nvml.Return)) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		value, ret := get(p.handle)
		return unmarked(value), ret
	}}
}

// callWith is call for a function with an argument.
func callWith[A any, N number](get func(nvml.Device, A) (N, nvml.Return), argument A) source {
	return call(func(d nvml.Device) (N, nvml.Return) { return get(d, argument) })
}

// firstOf is call for a function that returns two numbers.
func firstOf[N number](get func(nvml.Device) (N, N, nvml.Return)) source {
	return call(func(d nvml.Device) (N, nvml.Return) {
		value, _, ret := get(d)
		return value, ret
	})
}

// ifDriverHas names the function that a source calls, so that it is left out on a driver that lacks it.
func (s source) ifDriverHas(function string) source {
	s.function = function
	return s
}

// unless is for a source that gives a certain value on GPUs that lack the reading.
func (s source) unless(lacking float64) source {
	read := s.read
	s.read = func(p *pass) (float64, nvml.Return) {
		value, ret := read(p)
		if value == lacking && ret == nvml.SUCCESS {
			return 0, nvml.ERROR_NOT_SUPPORTED
		}
		return value, ret
	}
	return s
}

// or falls back on another source where the first is not supported.
func (s source) or(other source) source {
	read := s.read
	s.read = func(p *pass) (float64, nvml.Return) {
		value, ret := read(p)
		if unsupported(ret) {
			return other.read(p)
		}
		return value, ret
	}
	return s
}

// then works a source's value into another.
func (s source) then(change func(float64) float64) source {
	read := s.read
	s.read = func(p *pass) (float64, nvml.Return) {
		value, ret := read(p)
		return change(value), ret
	}
	return s
}

// query is a call of NVML that gives several readings. It is made at most once in a pass.
type query[T any] struct {
	get func(*pass) (T, nvml.Return)
}

func newQuery[T any](get func(nvml.Device) (T, nvml.Return)) *query[T] {
	return &query[T]{get: func(p *pass) (T, nvml.Return) { return get(p.handle) }}
}

func (q *query[T]) answer(p *pass) (T, nvml.Return) { return onceInPass(p, q, q.get) }

// onceInPass makes a call, unless the pass has made the one with this key already.
func onceInPass[T any](p *pass, key any, get func(*pass) (T, nvml.Return)) (T, nvml.Return) {
	type answer struct {
		value T
		ret   nvml.Return
	}
	a, made := p.answers[key].(answer)
	if !made {
		a.value, a.ret = get(p)
		p.answers[key] = a
	}
	return a.value, a.ret
}

// partOf reads one number of a query's answer.
func partOf[T any, N number](q *query[T], part func(T) N) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		answer, ret := q.answer(p)
		return unmarked(part(answer)), ret
	}}
}

// sum adds up two sources.
func sum(first, second source) source {
	return source{fields: slices.Concat(first.fields, second.fields), read: func(p *pass) (float64, nvml.Return) {
		a, ret := first.read(p)
		if ret != nvml.SUCCESS {
			return 0, ret
		}
		b, ret := second.read(p)
		return a + b, ret
	}}
}

type counterSample struct {
	value float64
	time  time.Time
}

// rate is how much a counter has grown in a second, since the last pass.
func rate(counter source) source {
	return source{fields: counter.fields, read: func(p *pass) (float64, nvml.Return) {
		value, ret := counter.read(p)
		if ret != nvml.SUCCESS {
			return 0, ret
		}
		if math.IsNaN(value) {
			return value, ret
		}
		last, known := p.counters[&counter]
		p.counters[&counter] = counterSample{value, p.time}
		if !known || value < last.value {
			return 0, notYet
		}
		return (value - last.value) / p.time.Sub(last.time).Seconds(), nvml.SUCCESS
	}}
}
