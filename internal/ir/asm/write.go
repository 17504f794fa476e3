package asm

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"irlab/internal/base/parallel"
	"irlab/internal/ir"
)

// Write writes a module as text.
func Write(w io.Writer, m *ir.Module) error {
	jobs := writeJobs(m)
	workers := parallel.Workers(len(jobs) >= 8)
	// A blockaddress reads the numbering of another function, so all are filled in first.
	funcs := slices.Collect(m.Definitions())
	parallel.Each(len(funcs), workers, func(_ *struct{}, i int) bool {
		funcs[i].Numbered()
		return true
	})
	out := newOrderedWriter(w, workers)
	parallel.Each(len(jobs), workers, func(p *printer, i int) bool {
		defer func() { out.put(i, p.buf) }() // also after a panic, or the other goroutines would wait for ever
		var ok bool
		p.buf, ok = out.begin(i)
		if ok {
			jobs[i](p)
		}
		return ok
	})
	return out.err
}

// An orderedWriter writes numbered pieces in order, whichever is finished first. Only a few can be
// under way at a time, each in a buffer that the next reuses.
type orderedWriter struct {
	mu      sync.Mutex
	written sync.Cond
	w       io.Writer
	next    int
	slots   []slot // piece i is in slot i mod their number
	err     error
}

type slot struct {
	buf  []byte
	full bool
}

func newOrderedWriter(w io.Writer, workers int) *orderedWriter {
	o := &orderedWriter{w: w, slots: make([]slot, 4*workers-3)}
	o.written.L = &o.mu
	return o
}

// begin waits for the buffer of piece i, and reports whether all has gone well so far.
func (o *orderedWriter) begin(i int) (buf []byte, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i >= o.next+len(o.slots) {
		o.written.Wait()
	}
	return o.slots[i%len(o.slots)].buf[:0], o.err == nil
}

func (o *orderedWriter) put(i int, piece []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer o.written.Broadcast()
	o.slots[i%len(o.slots)] = slot{piece, true}
	for s := &o.slots[o.next%len(o.slots)]; s.full; s = &o.slots[o.next%len(o.slots)] {
		s.full = false
		o.next++
		if o.err == nil {
			_, o.err = o.w.Write(s.buf)
		}
	}
}

// symbolsPerJob is how many functions or globals are written as one piece of work.
const symbolsPerJob = 8

func writeJobs(m *ir.Module) []func(*printer) {
	var head printer
	head.head(m)
	jobs := []func(*printer){func(p *printer) { p.buf = append(p.buf, head.buf...) }}
	symbols := writingOrder(m)
	started := len(head.buf) > 0
	for first := 0; first < len(symbols); first += symbolsPerJob {
		jobs = append(jobs, func(p *printer) {
			for i := first; i < min(first+symbolsPerJob, len(symbols)); i++ {
				if rank := symbolRank(symbols[i]); i == 0 && started || i > 0 && (rank == funcRank || rank != symbolRank(symbols[i-1])) {
					p.char('\n')
				}
				p.symbol(symbols[i])
			}
		})
	}
	nodes := m.Nodes()
	jobs = append(jobs, func(p *printer) {
		p.tail(m, started || len(symbols) > 0)
		if len(nodes) > 0 {
			p.char('\n')
		}
	})
	for chunk := range slices.Chunk(nodes, nodesPerJob) {
		jobs = append(jobs, func(p *printer) {
			for _, n := range chunk {
				p.nodeDefinition(n)
				p.char('\n')
			}
		})
	}
	return append(jobs, func(p *printer) { p.section(true, len(m.Trailer), func(i int) { p.str(m.Trailer[i]) }) })
}

const funcRank = int(ir.IFunc) + 1

func symbolRank(g ir.GlobalValue) int {
	if v, ok := g.(*ir.Global); ok {
		return int(v.Kind)
	}
	return funcRank
}

// writingOrder puts variables before aliases and functions, as LLVM does. It also has to be given
// the numbered globals in rising order, so those share out their places by number.
func writingOrder(m *ir.Module) []ir.GlobalValue {
	var ranks [funcRank + 1][]ir.GlobalValue
	for g := range m.Symbols() {
		ranks[symbolRank(g)] = append(ranks[symbolRank(g)], g)
	}
	symbols := slices.Concat(ranks[:]...)
	numbered := slices.DeleteFunc(slices.Clone(symbols), func(g ir.GlobalValue) bool { return !g.Sym().IsNumbered() })
	slices.SortFunc(numbered, func(a, b ir.GlobalValue) int {
		x, _ := strconv.Atoi(a.Name())
		y, _ := strconv.Atoi(b.Name())
		return x - y
	})
	for i, g := range symbols {
		if g.Sym().IsNumbered() {
			symbols[i], numbered = numbered[0], numbered[1:]
		}
	}
	return symbols
}

func text(write func(*printer)) string {
	var p printer
	write(&p)
	return string(p.buf)
}

// Module returns the text of a module.
func Module(m *ir.Module) string {
	var b strings.Builder
	_ = Write(&b, m) // a Builder does not fail
	return b.String()
}

// Preamble returns the lines of a module other than its globals, functions and numbered nodes.
func Preamble(m *ir.Module) string {
	return text(func(p *printer) {
		p.head(m)
		p.tail(m, len(p.buf) > 0)
	})
}

// Func returns a definition or declaration, which ends in a newline.
func Func(f *ir.Func) string { return text(func(p *printer) { p.function(f) }) }

// Header returns a function's define or declare line, with no brace and no newline.
func Header(f *ir.Func) string { return text(func(p *printer) { p.header(f) }) }

// Global returns the line of a variable, alias or ifunc, with no newline.
func Global(g *ir.Global) string { return text(func(p *printer) { p.global(g) }) }

// Block returns a block's label and instructions, each line ending in a newline.
func Block(b *ir.Block) string { return text(func(p *printer) { p.block(b) }) }

// Instr returns an instruction with no indent and no final newline. A switch, invoke, callbr or
// landingpad takes several lines.
func Instr(in *ir.Instr) string { return text(func(p *printer) { p.instr(in) }) }

// Brief returns an instruction on one line, without metadata attachments and attribute groups.
func Brief(in *ir.Instr) string {
	return text(func(p *printer) {
		p.brief = true
		p.instr(in)
	})
}

// Value returns an operand with its type, such as "i32 %x".
func Value(v ir.Value) string { return text(func(p *printer) { p.typed(v) }) }

// Operand returns an operand without its type, such as "%x" or "7".
func Operand(v ir.Value) string { return text(func(p *printer) { p.operand(v) }) }

// Node returns the line that defines a node, with no newline; for an inline node, its contents.
func Node(n *ir.Node) string { return text(func(p *printer) { p.nodeDefinition(n) }) }

// A Line is one line of a function's text. A label has a Block and no Instr. The header, the
// closing brace and the empty lines between blocks have neither.
type Line struct {
	Text  string // with its indent, and no newline
	Block *ir.Block
	Instr *ir.Instr // on every line of an instruction that takes several
}

// Lines returns the text of [Func] line by line.
func Lines(f *ir.Func) []Line {
	var lines []Line
	p := printer{}
	p.lineDone = func(b *ir.Block, in *ir.Instr) {
		for line := range strings.SplitSeq(string(p.buf), "\n") {
			lines = append(lines, Line{line, b, in})
		}
		p.buf = p.buf[:0]
	}
	p.function(f)
	return lines
}
