package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/device/waste"
)

// wasteFlags say how to count the GPUs' time and energy by owner.
type wasteFlags struct {
	enabled   bool
	podLabels []string
	maxOwners int
}

func (w *wasteFlags) define(cmd *kingpin.CmdClause) {
	cmd.Flag("waste", "Count GPU-seconds and joules by state and owner; --no-waste does not.").
		Default("true").BoolVar(&w.enabled)
	cmd.Flag("waste.pod-labels", "Labels of pods to count by, separated by commas. Implies --kubernetes.pod-metadata.").
		PlaceHolder("KEYS").StringsVar(&w.podLabels)
	cmd.Flag("waste.max-owners", "How many owners get series of their own.").
		Default(strconv.Itoa(waste.DefaultMaxOwners)).IntVar(&w.maxOwners)
}

func (w *wasteFlags) needsPodMetadata() bool { return w.enabled && strings.Join(w.podLabels, "") != "" }

// options returns nil if nothing is to be counted.
func (w *wasteFlags) options() (*waste.Options, error) {
	if !w.enabled {
		return nil, nil
	}
	if w.maxOwners < 1 {
		return nil, errors.New("--waste.max-owners must be at least 1")
	}
	labels, err := waste.ChoosePodLabels(splitAtCommas(w.podLabels))
	return &waste.Options{PodLabels: labels, MaxOwners: w.maxOwners}, err
}
