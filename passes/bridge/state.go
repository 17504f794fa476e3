package bridge

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"irlab/internal/ir"
)

// ErrRetrace says that what was known of a pipeline has proved wrong, and has been forgotten.
// Whoever holds a [Change] must ask for it again, which happens at most once for a program.
var ErrRetrace = errors.New("debug info changes which passes opt runs")

// Start returns the module as opt has read it, before any pass, but without its debug info. Some
// part of a trace must have been read.
func (p *Program) Start() (*ir.Module, error) { return p.parse([]byte(p.startText)) }

// State returns the module as a change leaves it. One that does not verify is a [*Failure].
//
// There are two ways to it. -opt-bisect-limit is quick, but cannot stop a required pass: from LLVM
// 16 on the module is printed when the first optional pass is left out, and before that only at the
// very end. -print-changed is exact, but prints the module twice for every run of the pass, and not
// at all when the pass has deleted its loop.
func (p *Program) State(ctx context.Context, c Change) (*ir.Module, error) {
	var text []byte
	var err error
	if !c.deletes && (c.shadowed || p.version < 16) {
		err = p.dumps(ctx, []Change{c}, true, func(_ Change, dump []byte) error {
			text = slices.Clone(dump)
			return nil
		})
	} else {
		text, err = p.stopAfter(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	m, err := p.read(text)
	if failure, ok := errors.AsType[*Failure](err); ok {
		failure.Inner = c.Pass
		failure.report.Notes = append(failure.report.Notes, "that is how "+c.String()+" left it")
	}
	return m, err
}

// States calls visit with the module as each of some changes leaves it, in their order. One run of
// opt gives nearly all of them, and it is several times quicker without debug info.
func (p *Program) States(ctx context.Context, changes []Change, withDebug bool, visit func(Change, *ir.Module) error) error {
	return p.dumps(ctx, changes, withDebug, func(c Change, dump []byte) error {
		m, err := p.parse(dump)
		if err != nil {
			return err
		}
		return visit(c, m)
	})
}

// mismatch is the error of a run that has not gone as the trace said that it would.
func (p *Program) mismatch() error {
	if p.keepsDebug {
		return errorf("%s does not do the same each time that it runs, so it cannot be taken apart", p.name)
	}
	p.keepsDebug = true
	p.traces = nil
	p.story = nil
	return ErrRetrace
}

var moduleStart = []byte("; ModuleID = ")

// stopAfter has opt leave out the optional passes after a change.
func (p *Program) stopAfter(ctx context.Context, c Change) ([]byte, error) {
	args := append(progressFlags(c.limit), "-disable-verify")
	if p.version >= 16 {
		args = append(args, "-opt-bisect-print-ir-path=-")
	}
	expected := c.bisectLine == ""
	skipped := 0
	output, err := p.watch(ctx, func(line []byte) bool {
		expected = expected || string(line) == c.bisectLine
		if bytes.HasPrefix(line, []byte("BISECT: NOT")) {
			skipped++
		}
		// The module is printed just after the first such line.
		return skipped < 2 || p.version < 16
	}, p.with(args...)...)
	switch {
	case err != nil:
		return nil, p.explain(ctx, err)
	case !expected:
		return nil, p.mismatch()
	}
	if second := bytes.Index(output, append([]byte{'\n'}, moduleStart...)); second >= 0 {
		output = output[:second+1]
	}
	return output, nil
}

// dumps has opt print the whole module after each of some changes.
func (p *Program) dumps(ctx context.Context, changes []Change, withDebug bool, visit func(Change, []byte) error) error {
	if len(changes) == 0 {
		return nil
	}
	log := newLog(p)
	var dump []byte
	var reading bool
	var failed error
	// flush hands over the next change, once opt has gone past it.
	flush := func() {
		c := changes[0]
		changes = changes[1:]
		if !reading && c.deletes {
			dump, failed = p.stopAfter(ctx, c)
		} else if !reading {
			failed = p.mismatch()
		}
		if failed == nil {
			failed = visit(c, dump)
		}
		reading = false
	}
	_, err := p.watch(ctx, func(line []byte) bool {
		kind := log.header(line)
		switch {
		case kind == otherLine && reading:
			dump = append(append(dump, line...), '\n')
		case reading, kind == passBegins && log.current.Number > changes[0].Number:
			flush()
		case kind == dumpAfter && log.subject.Number == changes[0].Number && log.subject.class == changes[0].class:
			reading = true
			dump = dump[:0]
		}
		return failed == nil && len(changes) > 0
	}, p.traceArgs(commonFunc(changes), withDebug, p.dumpFlags(ctx, changes)...)...)
	if err != nil && len(changes) > 0 && !reading {
		return p.explain(ctx, err)
	}
	for failed == nil && len(changes) > 0 {
		flush()
	}
	return failed
}

// commonFunc returns a function that all of some changes touch, or "".
func commonFunc(changes []Change) string {
	for _, name := range changes[0].Funcs {
		if !slices.ContainsFunc(changes, func(c Change) bool { return !slices.Contains(c.Funcs, name) }) {
			return name
		}
	}
	return ""
}

// dumpFlags spare opt from printing around other passes than those of some changes. Up to LLVM 15
// they are chosen by class, and after that by name, which a plugin's pass need not have.
func (p *Program) dumpFlags(ctx context.Context, changes []Change) []string {
	var selectors []string
	for _, c := range changes {
		isBuiltIn := p.builtInNames(ctx)[squeeze(c.Pass)] == c.Pass
		if !isBuiltIn || strings.Contains(c.class, ",") {
			return []string{"-print-module-scope"}
		}
		selectors = append(selectors, c.class, c.Pass)
	}
	slices.Sort(selectors)
	return []string{"-print-module-scope", "-filter-passes=" + strings.Join(slices.Compact(selectors), ",")}
}
