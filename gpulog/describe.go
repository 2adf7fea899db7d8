package gpulog

import (
	"encoding/hex"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/identifier"
)

// The struct tags of a record's fields. See rules.
const (
	tagKey   = "gpulog"
	timeTag  = "time"
	nameTag  = "name"
	stackTag = "stack"
)

// Record describes a record of any kind, for code that does not know that kind. Its text is untrusted.
type Record struct {
	Kind   string        // as [Batch.Kinds] names it
	Name   string        // its name in the dictionary, or else the name of its first code, or ""
	Time   int64         // 0 if it has none
	Stack  uint32        // for [Process.Stack]; 0 if it has none
	Fields []RecordField // the rest
}

// RecordField is one field of a [Record].
type RecordField struct {
	Key   string // in snake case
	Value any    // a string, bool, int64, uint64 or float64, or an array of numbers
}

// Records yields a description of each record of one kind. It works by reflection, and is slow.
func (b *Batch) Records(kindName string) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for _, k := range kinds {
			if k.info().name != kindName {
				continue
			}
			records := k.reflected(b)
			for i := range records.Len() {
				if !yield(describe(kindName, records.Index(i), b.Process)) {
					return
				}
			}
		}
	}
}

func describe(kindName string, record reflect.Value, p *Process) Record {
	described := Record{Kind: kindName}
	fields := fieldsOf(record.Type())
	timeField := firstField(fields, isTime)
	nameField := firstField(fields, isName)
	if nameField == "" {
		nameField = firstField(fields, isCode)
	}

	for _, field := range fields {
		value := plainValue(field, record.FieldByIndex(field.Index), p)
		switch {
		case field.Name == timeField:
			described.Time, _ = value.(int64)
		case field.Name == nameField:
			described.Name, _ = value.(string)
		case field.Tag.Get(tagKey) == stackTag:
			described.Stack = uint32(record.FieldByIndex(field.Index).Uint())
		case value != nil:
			described.Fields = append(described.Fields, RecordField{Key: identifier.Snake(field.Name), Value: value})
		}
	}
	return described
}

// fieldsOf returns a record's exported fields. Those of a [Work] inside it count as its own.
func fieldsOf(record reflect.Type) (fields []reflect.StructField) {
	for _, field := range reflect.VisibleFields(record) {
		if field.Type == reflect.TypeFor[Work]() {
			for _, inner := range fieldsOf(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				fields = append(fields, inner)
			}
		} else if field.IsExported() {
			fields = append(fields, field)
		}
	}
	return fields
}

func isTime(field reflect.StructField) bool { return field.Tag.Get(tagKey) == timeTag }
func isName(field reflect.StructField) bool { return field.Tag.Get(tagKey) == nameTag }
func isCode(field reflect.StructField) bool {
	return field.Type.Implements(reflect.TypeFor[fmt.Stringer]())
}

// firstField returns the name of the first field that matches, or "".
func firstField(fields []reflect.StructField, matches func(reflect.StructField) bool) string {
	for _, field := range fields {
		if matches(field) {
			return field.Name
		}
	}
	return ""
}

// plainValue returns a field as a [RecordField] holds it, or nil if it is not plain data.
func plainValue(field reflect.StructField, value reflect.Value, p *Process) any {
	switch {
	case isName(field):
		return p.Name(uint32(value.Uint()))
	case isCode(field):
		return fmt.Sprint(value)
	case value.CanInt():
		return value.Int()
	case value.CanUint():
		return value.Uint()
	case value.CanFloat():
		return value.Float()
	}

	switch value.Kind() {
	case reflect.Array:
		if field.Type.Elem().Kind() == reflect.Uint8 {
			return hex.EncodeToString(value.Bytes())
		}
		return value.Interface()
	case reflect.String:
		return value.String()
	case reflect.Bool:
		return value.Bool()
	}
	return nil
}

// Shift moves the times of the batch and of its records on by some nanoseconds. A time of 0 stands for none, and stays.
// So do all times of a record that has none of its own, such as a sum of launches, since only their differences count.
func (b *Batch) Shift(nanoseconds int64) {
	for _, t := range []*int64{&b.Time, &b.Since} {
		if *t != 0 {
			*t += nanoseconds
		}
	}

	for _, k := range kinds {
		records := k.reflected(b)
		if records.Len() == 0 {
			continue
		}
		times := timeFields(records.Type().Elem())
		for i := range records.Len() {
			shiftRecord(records.Index(i), times, nanoseconds)
		}
	}
}

func timeFields(record reflect.Type) (indexes [][]int) {
	for _, field := range fieldsOf(record) {
		if isTime(field) {
			indexes = append(indexes, field.Index)
		}
	}
	return indexes
}

func shiftRecord(record reflect.Value, times [][]int, nanoseconds int64) {
	if len(times) == 0 || record.FieldByIndex(times[0]).IsZero() {
		return
	}
	for _, i := range times {
		if field := record.FieldByIndex(i); !field.IsZero() {
			field.SetInt(field.Int() + nanoseconds)
		}
	}
}
