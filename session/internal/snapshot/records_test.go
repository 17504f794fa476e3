package snapshot

import (
	"reflect"
	"testing"
)

// A field that is added to the IR, and not to its record, would be lost on saving without a word.
func TestEveryExportedFieldIsSaved(t *testing.T) {
	c := NewCodec()
	for typ, fieldsOf := range c.records {
		record := reflect.New(typ).Elem()
		saved := map[uintptr]bool{}
		for _, field := range fieldsOf(record) {
			saved[field.value.UnsafeAddr()] = true
		}
		for i := range typ.NumField() {
			if typ.Field(i).IsExported() && !saved[record.Field(i).UnsafeAddr()] {
				t.Errorf("%s.%s is in no record; add it to records.go", typ, typ.Field(i).Name)
			}
		}
	}
}

// A field at zero is left out of a file, so zero must mean the same on both sides.
func TestEnumerationsBeginWithZero(t *testing.T) {
	for typ, e := range NewCodec().enumerations {
		if !e.isSet && e.constants[0] != 0 {
			t.Errorf("the first %s is not the zero value", typ)
		}
	}
}
