package otelbridge

import (
	"errors"
	"reflect"
)

// outcome turns an exporter's error into what a queue counts: how many items the collector rejected, or an error if
// it took none.
func (b *Bridge) outcome(signal string, err error) (rejected int, _ error) {
	if err == nil {
		return 0, nil
	}
	b.complaints.Do(func() { b.options.Log.Warn("The collector did not take all "+signal, "cause", err) })

	if rejected, partial := rejectedItems(err); partial {
		return rejected, nil
	}
	return 0, err
}

// typedError is how OpenTelemetry's errors give their value for the error.type attribute.
type typedError interface {
	error
	ErrorType() string
}

// rejectedItems reports whether err is OTLP's partial success, and how many items that left out.
//
// Each exporter has a type of its own for it, which cannot be imported, so the count is read by its field's name.
// Should that change, the whole request counts as failed, and the tests of all four exporters say so.
func rejectedItems(err error) (n int, partial bool) {
	typed, ok := errors.AsType[typedError](err)
	if !ok || typed.ErrorType() != "rejected" {
		return 0, false
	}

	value := reflect.Indirect(reflect.ValueOf(typed))
	if value.Kind() != reflect.Struct {
		return 0, false
	}
	count := value.FieldByName("RejectedItems")
	if !count.CanInt() {
		return 0, false
	}
	return int(max(0, count.Int())), true // the number is the collector's, and counters must not fall
}
