// Package snapshot writes a graph of records, IR included, and reads it back with the same sharing.
//
// Numbers are varints. A string is its number in a table, or 0 and then its bytes the first time. A
// record is its fields that are not zero, each after its name, and then an empty name. An interface
// is the name of its kind and then the value. A pointer is the number of an object, whose contents
// follow the root in the order of first mention.
//
// Every name and every enumeration's numbers are declared, and none is taken from the Go source.
// So renaming or reordering things there cannot change what a file means.
package snapshot

import (
	"fmt"
	"reflect"

	"irlab/internal/base/list"
)

// A Codec knows the records of a format.
type Codec struct {
	records      map[reflect.Type]func(record reflect.Value) Fields
	adapters     map[reflect.Type]adapter // by pointer type
	enumerations map[reflect.Type]enumeration
	kinds        map[string]reflect.Type // what interfaces hold
	kindNames    map[reflect.Type]string
	finish       []func()
}

// NewCodec returns a codec for one use, which knows the records of the IR.
func NewCodec() *Codec {
	c := &Codec{
		records:      map[reflect.Type]func(reflect.Value) Fields{},
		adapters:     map[reflect.Type]adapter{},
		enumerations: map[reflect.Type]enumeration{},
		kinds:        map[string]reflect.Type{},
		kindNames:    map[reflect.Type]string{},
	}
	c.declareIR()
	c.adaptIR()
	return c
}

// A Field is a variable with the name that it has in a file.
type Field struct {
	name  string
	value reflect.Value
}

// Fields are the fields of one record.
type Fields []Field

// F returns a field.
func F[T any](name string, variable *T) Field { return Field{name, reflect.ValueOf(variable).Elem()} }

// Declare says which fields of a struct are saved, and under what names.
func Declare[T any](c *Codec, fields func(*T) Fields) {
	c.records[reflect.TypeFor[T]()] = func(record reflect.Value) Fields {
		if record.CanAddr() {
			return fields(record.Addr().Interface().(*T))
		}
		addressable := record.Interface().(T)
		return fields(&addressable)
	}
}

// DeclareList declares the links of a list.
func DeclareList[T any](c *Codec) {
	Declare(c, func(l *list.List[T]) Fields { return Fields{F("Item", &l.Item), F("Rest", &l.Rest)} })
}

// DeclareMap declares the nodes of a map.
func DeclareMap[V any](c *Codec) {
	Declare(c, func(m *list.Map[V]) Fields {
		return Fields{F("Key", &m.Key), F("Value", &m.Value), F("Below", &m.Below)}
	})
}

func (c *Codec) fieldsOf(record reflect.Value) Fields {
	fields := c.records[record.Type()]
	if fields == nil {
		fail("a %s cannot be saved", record.Type())
	}
	return fields(record)
}

// An adapter stands a record in for an object that has to be built from it.
type adapter struct {
	record reflect.Type
	save   func(object reflect.Value) reflect.Value
	load   func(object, record reflect.Value) error
}

// Adapt has objects of type T written as records of type R. When load is called, the objects that
// the record points to exist, but may not have their contents yet.
func Adapt[T, R any](c *Codec, save func(*T) R, load func(*T, R) error) {
	c.adapters[reflect.TypeFor[*T]()] = adapter{
		record: reflect.TypeFor[R](),
		save: func(object reflect.Value) reflect.Value {
			record := save(object.Interface().(*T))
			return reflect.ValueOf(&record).Elem()
		},
		load: func(object, record reflect.Value) error {
			return load(object.Interface().(*T), *record.Addr().Interface().(*R))
		},
	}
}

// declareKind lets interfaces hold a T, under a name.
func declareKind[T any](c *Codec, name string) {
	c.kinds[name] = reflect.TypeFor[T]()
	c.kindNames[reflect.TypeFor[T]()] = name
}

// A failure carries an error out of the recursion.
type failure struct{ err error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }
