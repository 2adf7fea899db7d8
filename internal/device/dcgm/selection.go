package dcgm

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// Selection says which devices get series, as dcgm-exporter's --devices does. It is a flag's value.
// The zero one takes the GPU instances of a GPU that has any, and otherwise the GPU.
type Selection struct {
	gpus      bool
	indexes   []indexRange // of those GPUs; nil for all
	instances bool
	text      string
}

type indexRange struct{ first, last int }

var rangePattern = regexp.MustCompile(`^(\d{1,4})(?:-(\d{1,4}))?$`)

var errSelection = errors.New("--devices takes f, g, i or g+i, and after g a list such as g:0,2-4")

// Set implements flag.Value.
func (s *Selection) Set(text string) error {
	*s = Selection{text: text}
	if text == "f" {
		return nil
	}
	for term := range strings.SplitSeq(text, "+") {
		if err := s.add(term); err != nil {
			return err
		}
	}
	return nil
}

// String implements flag.Value.
func (s *Selection) String() string { return s.text }

func (s *Selection) add(term string) error {
	kind, list, hasList := strings.Cut(term, ":")
	switch {
	case kind == "i" && hasList:
		return errors.New("--devices cannot choose among MIG instances, since only DCGM knows its numbers for them: use i")
	case kind == "i":
		s.instances = true
		return nil
	case kind != "g":
		return errSelection
	}

	s.gpus = true
	if !hasList {
		return nil
	}
	for item := range strings.SplitSeq(list, ",") {
		groups := rangePattern.FindStringSubmatch(item)
		if groups == nil {
			return errSelection
		}
		first, _ := strconv.Atoi(groups[1])
		last, _ := strconv.Atoi(cmp.Or(groups[2], groups[1]))
		if last < first {
			return errSelection
		}
		s.indexes = append(s.indexes, indexRange{first: first, last: last})
	}
	return nil
}

// partsOf returns the parts of a GPU that are chosen.
func (s *Selection) partsOf(g *device.GPU) []device.Part {
	flexible := !s.gpus && !s.instances
	var parts []device.Part
	if s.hasGPU(g.Index) || flexible && len(g.Instances) == 0 {
		parts = append(parts, g.Part)
	}
	if s.instances || flexible {
		parts = append(parts, g.GPUInstances()...)
	}
	return parts
}

func (s *Selection) hasGPU(index int) bool {
	listed := slices.ContainsFunc(s.indexes, func(r indexRange) bool { return r.first <= index && index <= r.last })
	return s.gpus && (s.indexes == nil || listed)
}
