package passes

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/passes/bridge"
	"irlab/passes/internal/pass"
	"irlab/passes/star"
)

// A Spec says which pass to run, how, and on what.
type Spec struct {
	Pass    string   `json:"pass"`
	Options []string `json:"options,omitempty"`  // "no-load-sink", "threshold=50"
	Func    string   `json:"function,omitempty"` // "@f"; empty for the whole module
	Loop    string   `json:"loop,omitempty"`     // a header in Func, as it was written when the run began: "%loop"
	// Source is the text that the user has written for the pass, such as instcombine's rules. It is
	// kept here so that a run does not depend on what its file holds later.
	Source string `json:"source,omitempty"`
}

// File returns the path of the file whose text belongs in Source, or "" if the pass takes none.
func (s Spec) File() string {
	if path, ok := strings.CutPrefix(s.Pass, star.Prefix); ok {
		return path
	}
	p, err := lookup(s.Pass)
	if err != nil {
		return ""
	}
	for _, given := range s.Options {
		if option, _ := findOption(p, given); option.File {
			_, path, _ := strings.Cut(given, "=")
			return path
		}
	}
	return ""
}

// ReadFiles fills in the Source of each spec that names a file.
func ReadFiles(specs []Spec, read func(path string) (*diag.Source, error)) error {
	for i, spec := range specs {
		if spec.File() == "" || spec.Source != "" {
			continue
		}
		src, err := read(spec.File())
		if err != nil {
			return err
		}
		specs[i].Source = src.Text + "\n" // so that an empty file is not taken for none
	}
	return nil
}

// Parse reads a pipeline such as "mem2reg,licm". As with opt, a pass may be followed by options of
// its own, as in "licm<no-basic;no-load-sink>". Each further option goes to the passes that have it,
// or else to opt.
// A name that starts with "llvm:" or "exec:" is kept as it is, for [ApplyAll].
func Parse(pipeline string, options ...string) ([]Spec, error) {
	var specs []Spec
	taken := map[string]bool{}
	for _, item := range splitPipeline(pipeline) {
		if bridge.Is(item) {
			specs = append(specs, Spec{Pass: item})
			continue
		}
		name, own, hasOwn := strings.Cut(item, "<")
		p, err := lookup(name)
		if err != nil {
			return nil, err
		}
		spec := Spec{Pass: name}
		if hasOwn {
			own, closed := strings.CutSuffix(own, ">")
			if !closed {
				return nil, diag.Errorf(diag.Pos{}, "the options of %s lack their closing >", name)
			}
			spec.Options = strings.FieldsFunc(own, func(r rune) bool { return r == ';' || r == ' ' })
		}
		for _, option := range options {
			if _, ok := findOption(p, option); ok {
				spec.Options, taken[option] = append(spec.Options, option), true
			}
		}
		if _, err := spec.row(); err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	for _, option := range options {
		if !taken[option] && giveToOpt(specs, option) {
			continue
		}
		if last := specs[len(specs)-1].Pass; !taken[option] && bridge.Is(last) {
			return nil, diag.Errorf(diag.Pos{}, "%s has no option %q", last, option)
		} else if !taken[option] {
			_, err := Spec{Pass: last, Options: []string{option}}.row()
			return nil, err
		}
	}
	return specs, nil
}

// giveToOpt adds an option to the llvm: passes, and reports whether there is one.
func giveToOpt(specs []Spec, option string) (given bool) {
	for i := range specs {
		if bridge.IsLLVM(specs[i].Pass) {
			specs[i].Options = append(specs[i].Options, option)
			given = true
		}
	}
	return given
}

// splitPipeline cuts at the commas that are in no brackets or quotes.
func splitPipeline(pipeline string) []string {
	var items []string
	start := 0
	depth := 0
	quote := rune(0)
	for i, r := range pipeline {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		case r == '(' || r == '<':
			depth++
		case r == ')' || r == '>':
			depth--
		case r == ',' && depth <= 0:
			items, start = append(items, strings.TrimSpace(pipeline[start:i])), i+1
		}
	}
	return append(items, strings.TrimSpace(pipeline[start:]))
}

// pass returns the pass to run.
func (s Spec) pass() (*pass.Pass, error) {
	p, err := s.row()
	switch {
	case err != nil:
		return nil, err
	case s.Source != "" && p.Load != nil:
		return p.Load(&diag.Source{Name: cmp.Or(s.File(), "rule"), Text: s.Source})
	case s.File() != "":
		return nil, diag.Errorf(diag.Pos{}, "%s cannot be given a file here", s.Pass)
	}
	return p, nil
}

// row finds the pass in the table, and checks the options.
func (s Spec) row() (*pass.Pass, error) {
	p, err := lookup(s.Pass)
	if err != nil {
		return nil, err
	}
	for _, option := range s.Options {
		if err := checkOption(p, option); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (s Spec) scope(m *ir.Module, p *pass.Pass) (pass.Scope, error) {
	var scope pass.Scope
	if s.Func == "" && s.Loop == "" {
		return scope, nil
	}
	scope.Func = findFunc(m, s.Func)
	if scope.Func == nil || scope.Func.IsDeclaration() {
		return scope, diag.Errorf(diag.Pos{}, "the module does not define a function %s", s.Func)
	}
	if s.Loop == "" {
		return scope, nil
	}
	if !p.Loops {
		return scope, diag.Errorf(diag.Pos{}, "%s works on whole functions, not on one loop", p.Name)
	}
	var headers []string
	for _, l := range analysis.NewCFG(scope.Func).Loops().All {
		if ir.Ref(l.Header) == s.Loop {
			scope.Header = l.Header
			return scope, nil
		}
		headers = append(headers, ir.Ref(l.Header))
	}
	return scope, diag.Errorf(diag.Pos{}, "%s is not the header of a loop in %s", s.Loop, s.Func).
		WithHint("`loops %s` lists them", s.Func).Suggest("", s.Loop, slices.Values(headers))
}

func findFunc(m *ir.Module, ref string) *ir.Func {
	name := strings.TrimPrefix(ref, "@")
	if n, err := strconv.Atoi(name); err == nil {
		f, _ := m.LookupNumber(n).(*ir.Func)
		return f
	}
	if f := m.Func(name); f != nil {
		return f
	}
	for f := range m.Funcs() { // a name in quotes
		if ir.Ref(f) == ref {
			return f
		}
	}
	return nil
}

// WithOutput returns a context in which what a user's own pass prints goes to w.
func WithOutput(ctx context.Context, w io.Writer) context.Context { return pass.WithOutput(ctx, w) }
