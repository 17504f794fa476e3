// Package snapshot writes a graph of plain data, IR included, and reads it back with the same sharing.
//
// The encoding describes itself. Numbers are varints. A string is its number in a table, or 0 and
// then its bytes the first time. A struct is its non-zero exported fields, each after its name, so
// fields can be added and reordered. An interface is the name of its type and then the value. A
// pointer is the number of an object, whose contents follow the root in the order of first mention.
// The names of types and fields, and the values of enumerations, are therefore part of the format.
package snapshot

import (
	"fmt"
	"reflect"
)

// A Codec knows the types that can be written, beyond what reflection shows.
type Codec struct {
	adapters map[reflect.Type]adapter // by pointer type
	types    map[string]reflect.Type  // those that interfaces hold
	finish   []func()
}

// An adapter stands a plain record in for an object with unexported fields.
type adapter struct {
	record reflect.Type
	save   func(object reflect.Value) reflect.Value
	load   func(object, record reflect.Value)
}

// NewCodec returns a codec for one use, which knows the types of package ir.
func NewCodec() *Codec {
	c := &Codec{adapters: map[reflect.Type]adapter{}, types: map[string]reflect.Type{}}
	c.addIR()
	return c
}

// Adapt has objects of type T written as records of type R. When load is called, the objects that
// the record points to exist, but may not have their contents yet.
func Adapt[T, R any](c *Codec, save func(*T) R, load func(*T, R)) {
	c.adapters[reflect.TypeFor[*T]()] = adapter{
		record: reflect.TypeFor[R](),
		save:   func(object reflect.Value) reflect.Value { return reflect.ValueOf(save(object.Interface().(*T))) },
		load:   func(object, record reflect.Value) { load(object.Interface().(*T), record.Interface().(R)) },
	}
}

// allow lets interfaces hold the types of the given values.
func allow[I any](c *Codec, samples ...I) {
	for _, sample := range samples {
		t := reflect.TypeOf(sample)
		c.types[t.String()] = t
	}
}

// A failure carries an error out of the recursion.
type failure struct{ err error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// A structInfo lists a struct's exported fields.
type structInfo struct {
	names   []string
	indices []int
}

type structCache map[reflect.Type]*structInfo

func (cache structCache) of(t reflect.Type) *structInfo {
	info := cache[t]
	if info == nil {
		info = &structInfo{}
		for i := range t.NumField() {
			if f := t.Field(i); f.IsExported() {
				info.names, info.indices = append(info.names, f.Name), append(info.indices, i)
			}
		}
		cache[t] = info
	}
	return info
}
