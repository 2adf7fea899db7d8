package dcgm

import (
	"cmp"
	_ "embed"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
)

// defaults is a counters file with dcgm-exporter's default fields.
//
//go:embed defaults.csv
var defaults string

// Load returns the fields of a counters file, unless its path is empty, and then the defaults if they are asked for.
func Load(path string, withDefaults bool) (Set, error) {
	set, err := parseFile(path)
	if err != nil || !withDefaults {
		return set, err
	}

	usual, err := Parse(strings.NewReader(defaults))
	for _, f := range usual.Fields {
		if !slices.ContainsFunc(set.Fields, func(own Field) bool { return own.Name == f.Name }) {
			set.Fields = append(set.Fields, f)
		}
	}
	return set, err
}

// parseFile names the file in each line of its error.
func parseFile(path string) (Set, error) {
	if path == "" {
		return Set{}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return Set{}, err
	}
	defer func() { _ = file.Close() }()

	set, err := Parse(file)
	if err != nil {
		return set, errors.New(path + ": " + strings.ReplaceAll(err.Error(), "\n", "\n"+path+": "))
	}
	return set, nil
}

const variablePrefix = "DCGM_EXPORTER_"

// InEnvironment reports whether one of the known variables of dcgm-exporter is set, which
// says that this exporter has taken its place. It warns of those that are not known.
func InEnvironment(known []string, log *slog.Logger) bool {
	found := false
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		switch {
		case !strings.HasPrefix(name, variablePrefix):
		case slices.Contains(known, name):
			found = true
		case !describesService(name):
			log.Warn("Ignoring a variable of dcgm-exporter's that has no equal here", "variable", name)
		}
	}
	return found
}

// describesService reports a variable that Kubernetes sets by itself, for a Service called dcgm-exporter.
func describesService(name string) bool {
	return strings.HasPrefix(name, variablePrefix+"PORT") || strings.HasPrefix(name, variablePrefix+"SERVICE_")
}

// Hostname returns what dcgm-exporter calls this host: in a pod, the name of its node.
func Hostname() string {
	host, _ := os.Hostname()
	return cmp.Or(os.Getenv("NODE_NAME"), host)
}
