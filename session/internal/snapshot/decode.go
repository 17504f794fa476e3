package snapshot

import (
	"encoding/binary"
	"errors"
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
	depth   int
	memory  uint64 // how many more bytes the objects may take

	current  int      // the object being read, or -1 for the root
	mentions [][2]int // from one object to another
}

// ErrTooLarge is the error of data whose objects need more memory than Decode was allowed.
var ErrTooLarge = errors.New("it is too large")

// Decode reads what Encode wrote, into objects of about memory bytes at most. Other data gives an error.
func Decode[T any](c *Codec, data []byte, memory uint64) (root T, err error) {
	defer func() {
		// Records that do not fit together surface as nil pointers and the like in the adapters.
		cause := recover()
		if f, ok := cause.(failure); ok {
			err = f.err
		} else if cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	d := &decoder{Codec: c, in: data, memory: memory, current: -1}
	d.value(reflect.ValueOf(&root).Elem())
	for d.current = 0; d.current < len(d.objects); d.current++ {
		object := d.objects[d.current]
		if a, ok := c.adapters[object.Type()]; ok {
			record := reflect.New(a.record).Elem()
			d.value(record)
			if err := a.load(object, record); err != nil {
				return root, err
			}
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

// spend is called before memory is taken, since a byte of the data can ask for hundreds.
func (d *decoder) spend(bytes uintptr) {
	if uint64(bytes) > d.memory {
		panic(failure{ErrTooLarge})
	}
	d.memory -= uint64(bytes)
}

// The cost, in bytes, of an item in the decoder's own tables, with room for those to grow.
const (
	stringCost  = 40
	objectCost  = 64
	mentionCost = 48
	typeCost    = 400
)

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
	d.spend(uintptr(n) + stringCost)
	d.strings = append(d.strings, string(d.in[:n]))
	d.in = d.in[n:]
	return d.strings[len(d.strings)-1]
}

func (d *decoder) value(v reflect.Value) {
	d.depth++
	if d.depth > 4*asm.MaxNesting {
		fail("it is nested too deeply")
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(d.number() != 0)
	case v.CanInt():
		n := d.number()
		v.SetInt(int64(n>>1) ^ -int64(n&1))
	case v.CanUint():
		d.unsigned(v)
	case kind == reflect.String:
		v.SetString(d.string())
	case kind == reflect.Slice, kind == reflect.Array:
		d.elements(v)
	case kind == reflect.Struct:
		d.fields(v)
	case kind == reflect.Interface:
		d.held(v)
	case v.Type() == irTypePointer:
		v.Set(reflect.ValueOf(d.irType()))
	default:
		v.Set(d.object(v.Type()))
	}
	d.depth--
}

func (d *decoder) unsigned(v reflect.Value) {
	number := d.number()
	enumeration, isEnumerated := d.enumerations[v.Type()]
	if !isEnumerated {
		v.SetUint(number)
		return
	}
	value, ok := enumeration.fromFile(number)
	if !ok {
		fail("it has an unknown %s", v.Type().Name())
	}
	v.SetUint(value)
}

// held reads what an interface holds.
func (d *decoder) held(v reflect.Value) {
	name := d.string()
	if name == "" {
		return
	}
	kind := d.kinds[name]
	if kind == nil {
		fail("it has an unknown type, %q", name)
	}
	if kind.Kind() != reflect.Pointer {
		d.spend(kind.Size())
	}
	held := reflect.New(kind).Elem()
	d.value(held)
	v.Set(held)
}

func (d *decoder) elements(v reflect.Value) {
	n := d.length()
	if v.Kind() == reflect.Slice && n > 0 {
		d.spend(uintptr(n) * v.Type().Elem().Size())
		v.Grow(n)
		v.SetLen(n)
		v.SetCap(n)
	}
	for i := range n {
		d.value(v.Index(i))
	}
}

func (d *decoder) fields(v reflect.Value) {
	fields := d.fieldsOf(v)
	for name := d.string(); name != ""; name = d.string() {
		i := slices.IndexFunc(fields, func(f Field) bool { return f.name == name })
		if i < 0 {
			fail("it has an unknown field, %q", name)
		}
		d.value(fields[i].value)
	}
}

func (d *decoder) object(pointer reflect.Type) reflect.Value {
	id := d.number()
	if id == 0 {
		return reflect.Zero(pointer)
	}
	if id == uint64(len(d.objects))+1 {
		d.spend(pointer.Elem().Size() + objectCost)
		d.objects = append(d.objects, reflect.New(pointer.Elem()))
	}
	if d.current >= 0 && mayNest(d.objects[d.current].Type(), pointer) {
		d.spend(mentionCost)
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
		d.spend(typeCost)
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
	// Kahn's topological sort, which uses up every edge exactly when there is no cycle.
	next := map[int][]int{}
	waiting := map[int]int{}
	edges := 0
	for _, m := range d.mentions {
		if nests(d.objects[m[1]]) {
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
			waiting[to]--
			if waiting[to] == 0 {
				free = append(free, to)
			}
		}
	}
	if edges > 0 {
		fail("something in it contains itself")
	}
}
