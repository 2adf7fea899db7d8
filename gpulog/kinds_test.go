package gpulog

import (
	"reflect"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

func TestEachFieldOfABatchHasOneRow(t *testing.T) {
	for field := range reflect.TypeFor[Batch]().Fields() {
		if field.Type.Kind() != reflect.Slice {
			continue
		}
		b := Batch{Process: NewProcess(Facts{})}
		reflect.ValueOf(&b).Elem().FieldByIndex(field.Index).Set(reflect.MakeSlice(field.Type, 1, 1))

		names := slices.Collect(b.Kinds())
		if len(names) != 1 {
			t.Fatalf("Batch.%s has the rows %q in the table of kinds, and needs one", field.Name, names)
		}
		if described := slices.Collect(b.Records(names[0])); len(described) != 1 {
			t.Errorf("one record of kind %s is described as %v", names[0], described)
		}
	}
}

func TestNoTwoKindsShareANameOrAFrame(t *testing.T) {
	names := map[string]bool{"status": true}
	numbers := map[frames.Kind]bool{statusFrame: true}
	for _, k := range kinds {
		info := k.info()
		if names[info.name] || numbers[info.number] || info.number.IsEntry() {
			t.Errorf("the name %q or the frame number %d is taken", info.name, info.number)
		}
		names[info.name] = true
		numbers[info.number] = info.number != noFrame
	}
}

func TestAKindWithNoFoldIsRefused(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("it was accepted")
		}
	}()
	row(99, "plain", rules[Anchor]{}, nil)
}

func TestAKindCanBeKeptOutOfLogFiles(t *testing.T) {
	const number = 99
	reading := row(number, "reading", rules[Anchor]{fold: discard[Anchor], onlyInRecordings: true}, nil)

	if indexKinds([]kind{reading}, inRecordings)[number] == nil {
		t.Error("a recording cannot hold it")
	}
	if indexKinds([]kind{reading}, inLogFiles)[number] != nil {
		t.Error("a workload can forge it")
	}
}
