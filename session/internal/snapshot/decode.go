package snapshot

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"irlab/internal/ir"
	"irlab/internal/ir/asm"
)

type decoder struct {
	*Codec
	in      []byte
	strings []string
	objects []reflect.Value
	irTypes []*ir.Type
	structs structCache
	depth   int

	current  int      // the object being read, or -1 for the root
	mentions [][2]int // from one object to another
}

// Decode reads what Encode wrote. Data that is not that gives an error.
func Decode[T any](c *Codec, data []byte) (root T, err error) {
	defer func() {
		// Records that do not fit together surface as nil pointers and the like in the adapters.
		if cause := recover(); cause != nil {
			if f, ok := cause.(failure); ok {
				cause = f.err
			}
			err = fmt.Errorf("%v", cause)
		}
	}()
	d := &decoder{Codec: c, in: data, structs: structCache{}, current: -1}
	d.value(reflect.ValueOf(&root).Elem())
	for d.current = 0; d.current < len(d.objects); d.current++ {
		object := d.objects[d.current]
		if a, ok := c.adapters[object.Type()]; ok {
			record := reflect.New(a.record).Elem()
			d.value(record)
			a.load(object, record)
		} else {
			d.value(object.Elem())
		}
	}
	if len(d.in) > 0 {
		fail("there is more after the last object")
	}
	d.refuseCycles()
	for _, finish := range c.finish {
		finish()
	}
	return root, nil
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.in)
	if size <= 0 {
		fail("it ends too early")
	}
	d.in = d.in[size:]
	return n
}

// length reads a count of things that each take at least a byte.
func (d *decoder) length() int {
	n := d.number()
	if n > uint64(len(d.in)) {
		fail("it ends too early")
	}
	return int(n)
}

func (d *decoder) string() string {
	if id := d.number(); id > 0 {
		return d.strings[id-1]
	}
	n := d.length()
	d.strings, d.in = append(d.strings, string(d.in[:n])), d.in[n:]
	return d.strings[len(d.strings)-1]
}

func (d *decoder) value(v reflect.Value) {
	if d.depth++; d.depth > 4*asm.MaxNesting {
		fail("it is nested too deeply")
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(d.number() != 0)
	case v.CanInt():
		n := d.number()
		v.SetInt(int64(n>>1) ^ -int64(n&1))
	case v.CanUint():
		v.SetUint(d.number())
	case kind == reflect.String:
		v.SetString(d.string())
	case kind == reflect.Slice, kind == reflect.Array:
		d.elements(v)
	case kind == reflect.Struct:
		d.fields(v)
	case kind == reflect.Interface:
		if name := d.string(); name != "" {
			if d.types[name] == nil {
				fail("it has an unknown type, %q", name)
			}
			held := reflect.New(d.types[name]).Elem()
			d.value(held)
			v.Set(held)
		}
	case v.Type() == irTypePointer:
		v.Set(reflect.ValueOf(d.irType()))
	default:
		v.Set(d.object(v.Type()))
	}
	d.depth--
}

func (d *decoder) elements(v reflect.Value) {
	for i := range d.length() {
		if v.Kind() == reflect.Slice {
			v.Grow(1) // as the data bears it out, since a length can lie
			v.SetLen(i + 1)
		}
		d.value(v.Index(i))
	}
	if v.Kind() == reflect.Slice {
		v.SetCap(v.Len())
	}
}

func (d *decoder) fields(v reflect.Value) {
	info := d.structs.of(v.Type())
	for name := d.string(); name != ""; name = d.string() {
		i := slices.Index(info.names, name)
		if i < 0 {
			fail("it has an unknown field, %q", name)
		}
		d.value(v.Field(info.indices[i]))
	}
}

func (d *decoder) object(pointer reflect.Type) reflect.Value {
	id := d.number()
	if id == 0 {
		return reflect.Zero(pointer)
	}
	if id == uint64(len(d.objects))+1 {
		d.objects = append(d.objects, reflect.New(pointer.Elem()))
	}
	if d.current >= 0 {
		d.mentions = append(d.mentions, [2]int{d.current, int(id - 1)})
	}
	return d.objects[id-1]
}

func (d *decoder) irType() *ir.Type {
	switch how := d.number(); how {
	case 0:
		return nil
	case typeNamed:
		named := d.object(irTypePointer).Interface().(*ir.Type)
		if !named.Named {
			*named = *ir.NewStruct("") // it needs its identity now, to be a member of other types
		}
		return named
	case typeSpelled:
		var t ir.Type
		d.fields(reflect.ValueOf(&t).Elem())
		d.irTypes = append(d.irTypes, unique(&t))
		return d.irTypes[len(d.irTypes)-1]
	default:
		return d.irTypes[how-firstTypeNumber]
	}
}

// refuseCycles fails if something that is always followed to its end, such as a constant or a list, leads back to itself.
func (d *decoder) refuseCycles() {
	next, waiting, edges := map[int][]int{}, map[int]int{}, 0
	for _, m := range d.mentions {
		if nests(d.objects[m[0]], d.objects[m[1]]) {
			next[m[0]] = append(next[m[0]], m[1])
			waiting[m[1]]++
			edges++
		}
	}
	var free []int
	for from := range next {
		if waiting[from] == 0 {
			free = append(free, from)
		}
	}
	for i := 0; i < len(free); i++ {
		for _, to := range next[free[i]] {
			edges--
			if waiting[to]--; waiting[to] == 0 {
				free = append(free, to)
			}
		}
	}
	if edges > 0 {
		fail("something in it contains itself")
	}
}
