package session

import (
	"irlab/internal/analysis/ditype"
	"irlab/internal/base/list"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/passes"
	"irlab/session/internal/snapshot"
)

// This file reads format 1, which the first release wrote. format1_pass.go makes stops of its passes.

type session1 struct {
	module      *ir.Module
	head        *entry1
	undone      *list.List[*entry1]
	checkpoints *list.List[checkpoint1]
	transcript  *list.List[typed1]
	engine      string
}

type entry1 struct {
	text           string
	state          state1
	previous, base *entry1
	undo, redo     ir.Change
}

type state1 struct {
	cursor     builder.Cursor
	pass       *pass1
	allocators *[]ditype.Allocator
	beforePass *entry1
}

type checkpoint1 struct {
	name  string
	entry *entry1
}

type typed1 struct {
	text string
	path TypedPath
}

// A pass1 is a pass as one command left it.
type pass1 struct {
	spec     passes.Spec
	position *position1
	steps    int
	done     bool
	ended    bool        // by an edit, or because it ran outside irlab; only stats is then of use
	stats    []PassStats // its own come last
	// edits has a change for each command that moved the pass, forwards or back.
	edits   *list.List[ir.Change]
	earlier *pass1 // the pass that left the module as this one found it
}

// A position1 is a stop, with those to which `back` led from it.
type position1 struct {
	at      int
	earlier *position1
}

func format1() *snapshot.Codec {
	c := snapshot.NewCodec()
	snapshot.Declare(c, func(r *session1) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Module", &r.module),
			snapshot.F("Head", &r.head),
			snapshot.F("Undone", &r.undone),
			snapshot.F("Checkpoints", &r.checkpoints),
			snapshot.F("Transcript", &r.transcript),
			snapshot.F("Engine", &r.engine),
		}
	})
	snapshot.Declare(c, func(r *entry1) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Text", &r.text),
			snapshot.F("State", &r.state),
			snapshot.F("Previous", &r.previous),
			snapshot.F("Base", &r.base),
			snapshot.F("Undo", &r.undo),
			snapshot.F("Redo", &r.redo),
		}
	})
	snapshot.Declare(c, func(r *state1) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Cursor", &r.cursor),
			snapshot.F("Pass", &r.pass),
			snapshot.F("Allocators", &r.allocators),
			snapshot.F("BeforePass", &r.beforePass),
		}
	})
	snapshot.Declare(c, func(r *checkpoint1) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Name", &r.name), snapshot.F("Entry", &r.entry)}
	})
	snapshot.Declare(c, func(r *typed1) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Text", &r.text),
			snapshot.F("Path", &r.path.Path),
			snapshot.F("PathStart", &r.path.Start),
			snapshot.F("PathEnd", &r.path.End),
		}
	})
	snapshot.Declare(c, func(r *pass1) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Spec", &r.spec),
			snapshot.F("Position", &r.position),
			snapshot.F("Steps", &r.steps),
			snapshot.F("Done", &r.done),
			snapshot.F("Ended", &r.ended),
			snapshot.F("Stats", &r.stats),
			snapshot.F("Edits", &r.edits),
			snapshot.F("Earlier", &r.earlier),
		}
	})
	snapshot.Declare(c, func(r *position1) snapshot.Fields {
		return snapshot.Fields{snapshot.F("At", &r.at), snapshot.F("Earlier", &r.earlier)}
	})
	snapshot.DeclareList[*entry1](c)
	snapshot.DeclareList[checkpoint1](c)
	snapshot.DeclareList[typed1](c)
	snapshot.DeclareList[ir.Change](c)
	declareShared(c)
	return c
}

// An upgrade turns the records of format 1 into today's.
type upgrade struct {
	entries map[*entry1]*Entry
	waiting []*entry1 // those whose Entry is still empty
	stops   map[*pass1]*Progress
}

func decodeFormat1(payload []byte, memory uint64) (savedSession, error) {
	old, err := snapshot.Decode[session1](format1(), payload, memory)
	if err != nil {
		return savedSession{}, err
	}
	u := &upgrade{entries: map[*entry1]*Entry{nil: nil}, stops: map[*pass1]*Progress{nil: nil}}
	var mark Mark
	mark.engine = old.engine
	mark.head = u.entry(old.head)
	mark.undone = mapList(old.undone, u.entry)
	mark.checkpoints = mapList(old.checkpoints, func(c checkpoint1) checkpoint { return checkpoint{c.name, u.entry(c.entry)} })
	mark.transcript = mapList(old.transcript, func(t typed1) Typed {
		if t.path.Path == "" {
			return Typed{Text: t.text}
		}
		return Typed{Text: t.text, Paths: []TypedPath{t.path}}
	})
	for i := 0; i < len(u.waiting); i++ {
		u.fill(u.waiting[i])
	}
	u.addPasses()
	return savedSession{old.module, mark}, nil
}

// entry returns the Entry that stands for an old one, which fill gives its contents later.
func (u *upgrade) entry(old *entry1) *Entry {
	e, known := u.entries[old]
	if !known {
		e = &Entry{}
		u.entries[old] = e
		u.waiting = append(u.waiting, old)
	}
	return e
}

func (u *upgrade) fill(old *entry1) {
	state := State{Cursor: old.state.cursor, Allocators: old.state.allocators, BeforePass: u.entry(old.state.beforePass)}
	*u.entries[old] = Entry{text: old.text, state: state, previous: u.entry(old.previous), base: u.entry(old.base), undo: old.undo, redo: old.redo}
}

func mapList[From, To any](from *list.List[From], convert func(From) To) (to *list.List[To]) {
	end := &to
	for item := range from.All() {
		*end = &list.List[To]{Item: convert(item)}
		end = &(*end).Rest
	}
	return to
}
