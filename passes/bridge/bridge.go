// Package bridge runs passes that are not irlab's: those of an installed opt, with any plugins, and
// programs that read IR on standard input and write it on standard output.
//
// opt cannot be suspended, so a pipeline is taken apart by running it again. One run lists the
// passes that change something (trace.go), another stops after one of them (state.go), and a third
// collects the remarks (remarks.go). Each is made only when it is asked for.
//
// It serves irlab's own commands, and is not part of the Go API.
package bridge

import (
	"bytes"
	"context"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/host"
	"irlab/internal/host/llvm"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/dialect"
	"irlab/internal/ir/verify"
)

// The prefixes of a bridge's name.
const (
	llvmPrefix = "llvm:"
	execPrefix = "exec:"
)

// Is reports whether a pass's name is that of a bridge. Running one starts a child process.
func Is(name string) bool { return IsLLVM(name) || strings.HasPrefix(name, execPrefix) }

// IsLLVM reports whether a name is that of a pass or pipeline of opt.
func IsLLVM(name string) bool { return strings.HasPrefix(name, llvmPrefix) }

// Options say how to run a bridge.
type Options struct {
	Host    host.Host
	Plugins []string  // shared objects for opt to load
	Flags   []string  // opt's own options without their dashes, such as "unroll-threshold=50", and any "plugin=FILE"
	Dir     string    // the child's working directory, where relative paths start; "" is ours
	Stderr  io.Writer // gets what a child that succeeds wrote to its standard error; may be nil
}

// A Program is an outside pass together with the module that it is given.
type Program struct {
	name    string
	options Options
	path    string
	args    []string
	version int // of opt

	hasPlugin bool

	original string // the module as irlab writes it
	input    string // and as the program reads it
	props    ir.ModuleProps
	size     int
	hadCasts bool // between pointers, which do nothing
	omitted  []string

	// What has been learned from opt so far.
	traces     map[string]*Trace
	story      *Story // only the latest, since one holds many versions of its function
	remarks    []Remark
	startText  string
	keepsDebug bool // see traceArgs
}

// Prepare makes ready to give a module to "llvm:PIPELINE" or "exec:PROGRAM". It keeps no hold on the module.
func Prepare(m *ir.Module, name string, o Options) (*Program, error) {
	p := &Program{name: name, options: o, original: dialect.Exported(m), props: m.ModuleProps, size: Size(m)}
	p.input = p.original
	if !p.isOpt() {
		argv, err := o.program(strings.TrimPrefix(name, execPrefix))
		if err != nil {
			return nil, err
		}
		p.path, p.args = argv[0], argv[1:]
		return p, nil
	}
	err := p.findOpt()
	if err == nil && p.version < dialect.Newest {
		p.hadCasts = len(idleCasts(m)) > 0
		p.input, p.omitted, err = dialect.ForVersion(m, p.version)
	}
	return p, err
}

func (p *Program) isOpt() bool { return IsLLVM(p.name) }

// Name returns the pass as the user spelled it.
func (p *Program) Name() string { return p.name }

// Version returns the version of opt.
func (p *Program) Version() int { return p.version }

// ReportTo says where the program's standard error is to go from now on. w may be nil.
func (p *Program) ReportTo(w io.Writer) { p.options.Stderr = w }

// ownFlags are the options of opt that decide what irlab gets to read.
var ownFlags = []string{"o", "p", "passes", "S", "f", "disable-output", "thinlto-bc", "print-passes", "print-pipeline-passes", "help", "version"}

func (p *Program) findOpt() error {
	o := p.options
	pipeline := strings.TrimPrefix(p.name, llvmPrefix)
	if pipeline == "" {
		return errorf("llvm: needs the name of one of opt's passes, as in llvm:licm")
	}
	opt, err := llvm.Find(o.Host, llvm.Opt)
	if err != nil {
		return err
	}
	p.path, err = filepath.Abs(opt)
	if err != nil {
		return err
	}
	p.version = llvm.Version(o.Host, opt)
	switch {
	case p.version == 0: // a wrapper that does not tell
		p.version = dialect.Newest
	case p.version < dialect.Oldest:
		return errorf("%s is of LLVM %d, and irlab works with %d and later", filepath.Base(opt), p.version, dialect.Oldest).
			WithHint("set %s to a newer one", llvm.Opt.Setting)
	}
	p.args = []string{"-S"}
	plugins := slices.Clone(o.Plugins)
	var flags []string
	for _, flag := range o.Flags {
		switch name, value, _ := strings.Cut(flag, "="); {
		case name == "plugin" || name == "load-pass-plugin":
			plugins = append(plugins, value)
		case slices.Contains(ownFlags, name):
			return errorf("-%s cannot be given to opt here, since irlab reads what opt writes", name)
		default:
			flags = append(flags, "-"+flag)
		}
	}
	for _, plugin := range plugins {
		path := o.resolve(plugin)
		if _, err := o.Host.Stat(path); err != nil {
			return errorf("there is no plugin %s", plugin)
		}
		p.hasPlugin = true
		p.args = append(p.args, "-load-pass-plugin="+path)
	}
	p.args = slices.Concat(p.args, flags, []string{"-passes=" + pipeline})
	return nil
}

// with returns the program's own arguments, and some more.
func (p *Program) with(args ...string) []string { return slices.Concat(p.args, args) }

// Run gives the module to "llvm:PIPELINE" or "exec:PROGRAM" and, if that changes it, puts the result
// in its place with one edit. A crash, or a result that does not verify, is a [*Failure].
func Run(ctx context.Context, j *ir.Journal, name string, o Options) (changed bool, err error) {
	p, err := Prepare(j.Module(), name, o)
	if err != nil {
		return false, err
	}
	m, err := p.Result(ctx)
	if err != nil || m == nil {
		return false, err
	}
	j.Apply(ir.ReplaceModule{Module: m})
	return true, ctx.Err()
}

// Output runs the program to its end, and returns the module that it makes.
func (p *Program) Output(ctx context.Context) (*ir.Module, error) {
	m, _, err := p.output(ctx)
	return m, err
}

func (p *Program) output(ctx context.Context) (*ir.Module, []byte, error) {
	output, err := p.run(ctx, p.options.Stderr, p.args...)
	if err != nil {
		return nil, nil, p.explain(ctx, err)
	}
	m, err := p.read(output)
	return m, output, err
}

// Result runs the program to its end, and returns the module that it makes, or nil if that is the
// one that it was given.
func (p *Program) Result(ctx context.Context) (*ir.Module, error) {
	m, output, err := p.output(ctx)
	if err != nil || dialect.Exported(m) == p.original {
		return nil, err
	}
	if p.isOpt() && Size(m) == p.size { // opt respells what it reads, which is no change
		respelled, err := p.run(ctx, nil, "-S")
		if err == nil && bytes.Equal(respelled, output) {
			return nil, nil
		}
	}
	return m, nil
}

// Omitted names what the module loses on its way through an older opt, a line for each kind of thing.
func (p *Program) Omitted() []string { return p.omitted }

// Input returns a copy of the module that the program is given.
func (p *Program) Input() (*ir.Module, error) { return p.parse([]byte(p.original)) }

// Size returns how many instructions a module has, without its debug records.
func Size(m *ir.Module) int {
	size := 0
	for f := range m.Definitions() {
		for in := range f.Instrs() {
			if in.Op != ir.OpDebug {
				size++
			}
		}
	}
	return size
}

func errorf(format string, args ...any) *diag.Error { return diag.Errorf(diag.Pos{}, format, args...) }

// read returns the valid module that the program has printed.
func (p *Program) read(output []byte) (*ir.Module, error) {
	switch {
	case len(bytes.TrimSpace(output)) == 0:
		return nil, errorf("%s printed nothing", p.name).WithHint("it must write the whole module to standard output")
	case bytes.HasPrefix(output, []byte("BC\xC0\xDE")):
		return nil, errorf("%s printed bitcode, not IR text", p.name).WithHint("if it runs opt, give opt -S")
	}
	m, err := p.parse(output)
	if err != nil {
		return nil, p.invalid(err, nil)
	}
	if err := verify.Check(m); err != nil {
		return nil, p.invalid(err, m)
	}
	return m, nil
}

// parse reads a module, and takes back what was only added for the program's sake.
func (p *Program) parse(text []byte) (*ir.Module, error) {
	src, err := diag.NewSource("output of "+p.name, text)
	if err != nil {
		return nil, err
	}
	m, err := asm.Parse(src)
	if err != nil {
		return nil, err
	}
	m.ID = p.props.ID
	if m.SourceFile == "<stdin>" {
		m.SourceFile = p.props.SourceFile
	}
	if m.DataLayout == ir.HostLayout && p.props.DataLayout == "" {
		m.DataLayout = ""
	}
	if p.version == dialect.Oldest && !p.hadCasts {
		j := ir.NewJournal(m)
		for _, cast := range idleCasts(m) {
			j.ReplaceUses(cast, cast.Operand(0))
			j.Erase(cast)
		}
	}
	return m, nil
}

// idleCasts returns the casts between pointers, which typed pointers need and opaque ones do not.
func idleCasts(m *ir.Module) []*ir.Instr {
	var casts []*ir.Instr
	for f := range m.Definitions() {
		for in := range f.Instrs() {
			if in.Op == ir.OpBitCast && in.Type().IsPtr() && in.Operand(0).Type() == in.Type() && in.Operand(0) != ir.Value(in) {
				casts = append(casts, in)
			}
		}
	}
	return casts
}
