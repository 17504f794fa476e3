package list

import (
	"hash/fnv"
	"iter"
)

// A Map from strings never changes either. It is a tree in which the bits of a key's hash choose the
// way down. The nil *Map is empty.
type Map[V any] struct {
	Key   string
	Value V
	Below [2]*Map[V]
}

// hash must stay as it is, since saved sessions hold the trees.
func hash(key string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(key)) // it never fails
	return h.Sum64()
}

// Get returns the value of a key.
func (m *Map[V]) Get(key string) (value V, ok bool) {
	for way := hash(key); m != nil; m, way = m.Below[way&1], way>>1 {
		if m.Key == key {
			return m.Value, true
		}
	}
	return value, false
}

// With returns the map with a key set to a value.
func (m *Map[V]) With(key string, value V) *Map[V] { return m.with(key, value, hash(key)) }

func (m *Map[V]) with(key string, value V, way uint64) *Map[V] {
	if m == nil {
		return &Map[V]{Key: key, Value: value}
	}
	changed := *m
	if m.Key == key {
		changed.Value = value
	} else {
		changed.Below[way&1] = m.Below[way&1].with(key, value, way>>1)
	}
	return &changed
}

// Keys yields the keys, in no particular order.
func (m *Map[V]) Keys() iter.Seq[string] {
	return func(yield func(string) bool) { m.walk(yield) }
}

func (m *Map[V]) walk(yield func(string) bool) bool {
	return m == nil || yield(m.Key) && m.Below[0].walk(yield) && m.Below[1].walk(yield)
}
