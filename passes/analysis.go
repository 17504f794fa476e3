package passes

import (
	"context"
	"slices"
	"strings"

	"irlab/internal/analysis"
	"irlab/internal/analysis/dataflow"
	"irlab/internal/base/diag"
	"irlab/internal/ir"
	"irlab/internal/ir/verify"
	"irlab/passes/star"
)

// A dataflow analysis is stepped and saved like a pass, so a Spec names one too.
const (
	analysisPrefix = "dataflow "
	orderOption    = "order="
)

// AnalysisSpec names one of irlab's analyses or, given its source, "star:NAME".
func AnalysisSpec(name, source string, order dataflow.Order) Spec {
	spec := Spec{Pass: analysisPrefix + name, Source: source}
	if order != dataflow.Natural {
		spec.Options = []string{orderOption + string(order)}
	}
	return spec
}

// AnalysisName returns the name that [AnalysisSpec] was given.
func (s Spec) AnalysisName() string { return strings.TrimPrefix(s.Pass, analysisPrefix) }

// Funcs returns the definitions that a spec is confined to.
func (s Spec) Funcs(m *ir.Module) []*ir.Func {
	if s.Func == "" {
		return slices.Collect(m.Definitions())
	}
	if f := findFunc(m, s.Func); f != nil && !f.IsDeclaration() {
		return []*ir.Func{f}
	}
	return nil
}

// StartAnalysis prepares the analysis that a spec names for one function, and visits no block yet.
func (s Spec) StartAnalysis(ctx context.Context, f *ir.Func) (dataflow.Run, error) {
	definition, err := s.analysis()
	if err != nil {
		return nil, err
	}
	if err := CanAnalyse(f); err != nil {
		return nil, err
	}
	order := dataflow.Natural
	for _, option := range s.Options {
		order = dataflow.Order(strings.TrimPrefix(option, orderOption))
	}
	return definition.Start(ctx, analysis.NewCFG(f), order)
}

// CanAnalyse returns an error unless f verifies.
func CanAnalyse(f *ir.Func) error {
	if err := verify.CheckFunc(f); err != nil {
		refusal := diag.Errorf(diag.Pos{}, "%s does not verify, and an analysis needs finished code", ir.Ref(f))
		refusal.Notes = strings.Split(err.Error(), "\n")
		return refusal
	}
	return nil
}

// CheckAnalysis returns an error if the spec names no analysis, or a script that does not compile.
func (s Spec) CheckAnalysis() error {
	_, err := s.analysis()
	return err
}

func (s Spec) analysis() (dataflow.Definition, error) {
	name := s.AnalysisName()
	if script, ok := strings.CutPrefix(name, star.Prefix); ok {
		return star.Analysis(&diag.Source{Name: script, Text: s.Source})
	}
	var names []string
	for _, d := range dataflow.Builtin() {
		if d.Name == name {
			return d, nil
		}
		names = append(names, d.Name)
	}
	return dataflow.Definition{}, diag.Errorf(diag.Pos{}, "there is no analysis named %q", name).
		WithHint("the analyses are %s; for your own, write star:%s", strings.Join(names, ", "), name).Suggest("", name, slices.Values(names))
}
