package snapshot

import (
	"encoding/binary"
	"reflect"

	"irlab/internal/ir"
)

type encoder struct {
	*Codec
	out     []byte
	strings map[string]uint64
	objects map[objectKey]uint64
	queue   []reflect.Value
	irTypes map[*ir.Type]uint64
}

type objectKey struct {
	address uintptr
	t       reflect.Type
}

// Encode writes root and all that it points to.
func Encode[T any](c *Codec, root T) (data []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			f, ok := cause.(failure)
			if !ok {
				panic(cause)
			}
			err = f.err
		}
	}()
	e := &encoder{Codec: c, strings: map[string]uint64{}, objects: map[objectKey]uint64{}, irTypes: map[*ir.Type]uint64{}}
	e.value(reflect.ValueOf(root))
	for i := 0; i < len(e.queue); i++ {
		object := e.queue[i]
		if a, ok := c.adapters[object.Type()]; ok {
			e.value(a.save(object))
		} else {
			e.value(object.Elem())
		}
	}
	return e.out, nil
}

func (e *encoder) number(n uint64) { e.out = binary.AppendUvarint(e.out, n) }

func (e *encoder) string(s string) {
	id := e.strings[s]
	e.number(id)
	if id == 0 {
		e.strings[s] = uint64(len(e.strings)) + 1
		e.number(uint64(len(s)))
		e.out = append(e.out, s...)
	}
}

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool && v.Bool():
		e.number(1)
	case kind == reflect.Bool:
		e.number(0)
	case v.CanInt():
		e.out = binary.AppendVarint(e.out, v.Int())
	case v.CanUint():
		e.unsigned(v)
	case kind == reflect.String:
		e.string(v.String())
	case kind == reflect.Slice, kind == reflect.Array:
		e.number(uint64(v.Len()))
		for i := range v.Len() {
			e.value(v.Index(i))
		}
	case kind == reflect.Struct:
		e.fields(v)
	case kind == reflect.Interface && v.IsNil():
		e.string("")
	case kind == reflect.Interface:
		name := e.kindNames[v.Elem().Type()]
		if name == "" {
			fail("a %s cannot be saved", v.Elem().Type())
		}
		e.string(name)
		e.value(v.Elem())
	case kind == reflect.Pointer:
		e.pointer(v)
	default:
		fail("a %s cannot be saved", v.Type())
	}
}

func (e *encoder) unsigned(v reflect.Value) {
	enumeration, isEnumerated := e.enumerations[v.Type()]
	if !isEnumerated {
		e.number(v.Uint())
		return
	}
	number, ok := enumeration.toFile(v.Uint())
	if !ok {
		fail("the %s %d cannot be saved", v.Type(), v.Uint())
	}
	e.number(number)
}

func (e *encoder) fields(v reflect.Value) {
	for _, field := range e.fieldsOf(v) {
		if !field.value.IsZero() {
			e.string(field.name)
			e.value(field.value)
		}
	}
	e.string("")
}

func (e *encoder) pointer(v reflect.Value) {
	switch {
	case v.IsNil():
		e.number(0)
	case v.Type() == irTypePointer:
		e.irType(v.Interface().(*ir.Type))
	default:
		e.object(v)
	}
}

func (e *encoder) object(v reflect.Value) {
	key := objectKey{v.Pointer(), v.Type()}
	if e.objects[key] == 0 {
		e.queue = append(e.queue, v)
		e.objects[key] = uint64(len(e.queue))
	}
	e.number(e.objects[key])
}

// The ways that a type is written. Types are made unique as they are built, so all but the named
// structs are spelled out where they are first mentioned, and after that have a number.
const (
	typeNamed = iota + 1
	typeSpelled
	firstTypeNumber
)

func (e *encoder) irType(t *ir.Type) {
	switch {
	case t.Named:
		e.number(typeNamed)
		e.object(reflect.ValueOf(t))
	case e.irTypes[t] != 0:
		e.number(e.irTypes[t])
	default:
		e.number(typeSpelled)
		e.fields(reflect.ValueOf(t).Elem())
		e.irTypes[t] = firstTypeNumber + uint64(len(e.irTypes))
	}
}
