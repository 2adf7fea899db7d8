// Package otlpenv tells where the standard OTEL_* variables send each signal.
//
// OpenTelemetry's exporters read the same variables, but they do not choose a protocol, and they take a bad endpoint
// for none and send to localhost. So the variables are checked here first.
package otlpenv

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// The signals, as the variables' names spell them in lower case.
const (
	Traces  = "traces"
	Logs    = "logs"
	Metrics = "metrics"
)

// Destination is where one signal goes.
type Destination struct {
	URL  *url.URL // nil when the signal is off
	GRPC bool     // and not HTTP
}

// Lookup reads the variables of a signal. With an error, the signal is off.
func Lookup(signal string) (Destination, error) {
	endpoint := otlpSetting(signal, "ENDPOINT")
	on, err := isOn(signal, endpoint)
	if !on {
		return Destination{}, err
	}

	u, err := url.Parse(endpoint.value)
	if err != nil || !isWebAddress(u) {
		return Destination{}, fmt.Errorf("%s is not a URL such as http://collector:4318", endpoint.variable)
	}

	protocol := otlpSetting(signal, "PROTOCOL")
	switch value := strings.ToLower(protocol.value); value {
	case "", "http/protobuf":
		return Destination{URL: u}, nil
	case "grpc":
		return Destination{URL: u, GRPC: true}, nil
	default:
		return Destination{}, fmt.Errorf("%s is %q: use grpc or http/protobuf", protocol.variable, value)
	}
}

func isWebAddress(u *url.URL) bool {
	return u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// isOn reports whether a signal is to be sent by OTLP.
func isOn(signal string, endpoint setting) (bool, error) {
	exporter := read("OTEL_" + strings.ToUpper(signal) + "_EXPORTER")
	choice := strings.ToLower(exporter.value)
	choices := strings.Split(strings.ReplaceAll(choice, " ", ""), ",")

	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), choice == "none", choice == "console":
		return false, nil
	case signal == Metrics && (choice == "" || choice == "prometheus"): // whoever scrapes would count them twice
		return false, nil
	case choice == "":
		return endpoint.value != "", nil
	case !slices.Contains(choices, "otlp"):
		return false, fmt.Errorf("%s is %q: use otlp or none", exporter.variable, choice)
	case endpoint.value == "":
		return false, fmt.Errorf("%s asks for otlp, but %s is not set", exporter.variable, endpoint.variable)
	default:
		return true, nil
	}
}

// setting is a value, with the name of its variable for messages.
type setting struct{ variable, value string }

func read(variable string) setting {
	return setting{variable: variable, value: strings.TrimSpace(os.Getenv(variable))}
}

// otlpSetting reads the signal's own variable, or else the one for all signals.
func otlpSetting(signal, name string) setting {
	if own := "OTEL_EXPORTER_OTLP_" + strings.ToUpper(signal) + "_" + name; os.Getenv(own) != "" {
		return read(own)
	}
	return read("OTEL_EXPORTER_OTLP_" + name)
}
