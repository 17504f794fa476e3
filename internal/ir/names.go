package ir

import (
	"iter"
	"strconv"
	"strings"
)

// Locals yields the parameters, then each block followed by its instructions that have a result.
// That is the order in which unnamed values are numbered.
func (f *Func) Locals() iter.Seq[Local] {
	return func(yield func(Local) bool) {
		for _, p := range f.params {
			if !yield(p) {
				return
			}
		}
		for b := f.first; b != nil; b = b.next {
			if !yield(b) {
				return
			}
			for in := b.first; in != nil; in = in.next {
				if in.typ != Void && !yield(in) {
					return
				}
			}
		}
	}
}

// Lookup returns the parameter, block or instruction with a name, or nil.
func (f *Func) Lookup(name string) Local {
	if f.names == nil {
		f.names = map[string]Local{}
		for v := range f.Locals() {
			f.enter(v)
		}
	}
	return f.names[name]
}

// Numbered returns the unnamed values, each at the index of its number. As in LLVM, numbers follow
// the text, so an edit can change them. The first call after one takes time in proportion to the function.
func (f *Func) Numbered() []Local {
	if f.numbered == nil {
		f.numbered = []Local{}
		for v := range f.Locals() {
			if l := v.base(); l.name == "" {
				l.number = int32(len(f.numbered))
				f.numbered = append(f.numbered, v)
			}
		}
	}
	return f.numbered
}

// Number returns the number of an unnamed value, or -1 if it has none.
func Number(v Local) int {
	if p, ok := v.(*Placeholder); ok {
		return int(p.number)
	}
	f := v.Func()
	if f == nil || v.Name() != "" || v.Type() == Void {
		return -1
	}
	if f.module != nil && f.module.standIn != nil {
		return f.module.standIn(v)
	}
	f.Numbered()
	return int(v.base().number)
}

// WithStandIns calls write, during which [Number] asks standIn and does not count through a function.
// That is for text whose real numbers are filled in later, if anyone reads it.
func (m *Module) WithStandIns(standIn func(Local) int, write func()) {
	m.standIn = standIn
	defer func() { m.standIn = nil }()
	write()
}

// FreshName returns stem if no value of f has that name, and otherwise stem with the lowest number
// after it that is free. The answer depends only on the names in f, not on how they came about.
func (f *Func) FreshName(stem string) string {
	if stem == "" || f.Lookup(stem) == nil {
		return stem
	}
	if f.suffixes == nil {
		f.suffixes = map[string]int{}
	}
	for n := max(f.suffixes[stem], 1); ; n++ {
		if name := stem + strconv.Itoa(n); f.names[name] == nil {
			f.suffixes[stem] = n
			return name
		}
	}
}

func (f *Func) enter(v Local) {
	if name := v.Name(); name != "" && f.names != nil {
		f.names[name] = v
	}
}

func (f *Func) leave(v Local) {
	name := v.Name()
	if name == "" || f.names[name] != v {
		return
	}
	delete(f.names, name)
	// The name is free again, for whichever stem it may have been made from.
	for cut := max(len(strings.TrimRight(name, "0123456789")), len(name)-9); cut < len(name); cut++ {
		if n, err := strconv.Atoi(name[cut:]); err == nil && n < f.suffixes[name[:cut]] {
			f.suffixes[name[:cut]] = n
		}
	}
}
