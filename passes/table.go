package passes

import (
	"slices"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/passes/internal/licm"
	"irlab/passes/internal/mem2reg"
	"irlab/passes/internal/pass"
	"irlab/passes/regalloc"
	"irlab/passes/star"
)

var table = slices.Concat([]*pass.Pass{mem2reg.Pass, licm.Pass}, supporting, []*pass.Pass{o2, regalloc.Pass})

// Info describes a pass, or one of its options.
type Info struct {
	Name    string `json:"name"` // for an option that takes a number, it ends in "=N"
	Summary string `json:"summary"`
	Options []Info `json:"options,omitempty"`
}

// List describes every pass.
func List() []Info {
	var list []Info
	for _, p := range table {
		info := Info{Name: p.Name, Summary: p.Summary}
		for _, o := range p.Options {
			info.Options = append(info.Options, Info{Name: optionUsage(o), Summary: o.Help})
		}
		list = append(list, info)
	}
	return list
}

// Exists reports whether a pass has the given name.
func Exists(name string) bool {
	return slices.ContainsFunc(table, func(p *pass.Pass) bool { return p.Name == name })
}

// Counters returns the counters of a pass, all at zero, or nil if there is no such pass.
func Counters(name string) []Counter {
	p, err := lookup(name)
	if err != nil {
		return nil
	}
	return countersOf(p)
}

func countersOf(p *pass.Pass) []Counter {
	counters := make([]Counter, len(p.Counters))
	for i, name := range p.Counters {
		counters[i].Name = name
	}
	return counters
}

func optionUsage(o pass.Option) string {
	switch {
	case o.Number:
		return o.Name + "=N"
	case o.File:
		return o.Name + "=FILE"
	}
	return o.Name
}

func lookup(name string) (*pass.Pass, error) {
	if script, ok := strings.CutPrefix(name, star.Prefix); ok && script != "" {
		return star.Row(name), nil
	}
	var names []string
	for _, p := range table {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return nil, diag.Errorf(diag.Pos{}, "there is no pass named %q", name).
		WithHint("the passes are %s; for one of LLVM's, write llvm:%s", strings.Join(names, ", "), name).Suggest("", name, slices.Values(names))
}

// findOption looks up an option as it is given: a name, or name=N.
func findOption(p *pass.Pass, given string) (pass.Option, bool) {
	name, _, _ := strings.Cut(given, "=")
	if i := slices.IndexFunc(p.Options, func(o pass.Option) bool { return o.Name == name }); i >= 0 {
		return p.Options[i], true
	}
	return pass.Option{Name: name}, name == pass.IgnoreOptnone
}

func checkOption(p *pass.Pass, given string) error {
	o, ok := findOption(p, given)
	if !ok {
		names := []string{pass.IgnoreOptnone}
		for _, each := range p.Options {
			names = append(names, optionUsage(each))
		}
		return diag.Errorf(diag.Pos{}, "%s has no option %q", p.Name, o.Name).
			WithHint("its options are %s", strings.Join(names, ", ")).Suggest("", o.Name, slices.Values(names))
	}
	_, value, hasValue := strings.Cut(given, "=")
	if _, err := strconv.ParseUint(value, 10, 31); o.Number && err != nil {
		return diag.Errorf(diag.Pos{}, "the option %s of %s takes a number, as in %[1]s=100", o.Name, p.Name)
	}
	if o.File && value == "" {
		return diag.Errorf(diag.Pos{}, "the option %s of %s takes a file, as in %[1]s=mine.%[1]s", o.Name, p.Name)
	}
	if hasValue && !o.Number && !o.File {
		return diag.Errorf(diag.Pos{}, "the option %s of %s takes no value", o.Name, p.Name)
	}
	return nil
}
