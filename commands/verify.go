package commands

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"irlab/internal/ir"
	"irlab/internal/ir/verify"
	"irlab/internal/ir/words"
	"irlab/internal/view"
)

func verifyCommand() *command {
	return &command{
		name: "verify", group: groupLook, usage: "[@f...]", maxArgs: many,
		flags:    []flag{{name: "all", help: fmt.Sprintf("list every finding, not only the first %d", findingsListed)}, jsonFlag},
		complete: completeFunctions,
		summary:  "report everything that is wrong with the module, or with some functions",
		help: "An error is what LLVM would refuse, such as a block with no terminator or a use that its definition " +
			"does not dominate; it makes the command fail. A warning is about code that is legal but suspect, such as " +
			"a getelementptr without its leading zero or a float passed to printf.",
		example: "verify\nverify @work",
		run:     verifyModule,
	}
}

const findingsListed = 100

type verifyReport struct {
	Valid    bool            `json:"valid"`
	Findings []findingReport `json:"findings"`
}

type findingReport struct {
	Severity string   `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Function string   `json:"function,omitempty"`
	Block    string   `json:"block,omitempty"`
	Source   string   `json:"source,omitempty"`
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty"`
	Notes    []string `json:"notes,omitempty"`
	Hint     string   `json:"hint,omitempty"`
}

func verifyModule(c *call) error {
	findings, err := c.findings()
	if err != nil {
		return err
	}
	warnings := 0
	for _, f := range findings {
		if f.Severity == verify.Warning {
			warnings++
		}
	}
	errs := len(findings) - warnings
	summary := words.Count(errs, "error")
	if warnings > 0 {
		summary += " and " + words.Count(warnings, "warning")
	}
	if c.has("json") {
		if err := report(c, verifyReport{errs == 0, findingReports(findings)}, nil); err != nil || errs == 0 {
			return err
		}
		return errors.New("verify found " + summary)
	}
	texts := c.findingTexts(findings)
	if errs > 0 {
		return errors.New("verify found " + summary + "\n" + strings.Join(texts, "\n"))
	}
	if warnings == 0 {
		c.show(view.Text{Tone: view.Good, Text: "ok"})
	} else {
		c.show(view.Text{Tone: view.Warning, Text: strings.Join(texts, "\n") + "\nok, with " + words.Count(warnings, "warning")})
	}
	return nil
}

func (c *call) findings() ([]verify.Finding, error) {
	if len(c.args) == 0 {
		return verify.Module(c.module()), nil
	}
	funcs, err := c.functions(c.args)
	var findings []verify.Finding
	for _, f := range funcs {
		findings = append(findings, verify.Func(f)...)
	}
	return findings, err
}

// findingTexts words the findings. If there are too many to list, errors come first.
func (c *call) findingTexts(findings []verify.Finding) []string {
	listed := findings
	if len(findings) > findingsListed && !c.has("all") {
		bySeverity := func(a, b verify.Finding) int { return int(a.Severity) - int(b.Severity) }
		listed = slices.SortedStableFunc(slices.Values(findings), bySeverity)[:findingsListed]
	}
	var texts []string
	for _, f := range listed {
		texts = append(texts, f.String())
	}
	if more := len(findings) - len(listed); more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more, which `verify --all` lists", more))
	}
	return texts
}

func findingReports(findings []verify.Finding) []findingReport {
	reports := []findingReport{}
	for _, f := range findings {
		r := findingReport{Severity: f.Severity.String(), Code: string(f.Code), Message: f.Err.Message, Notes: f.Err.Notes, Hint: f.Err.Hint}
		if f.Func != nil {
			r.Function = ir.Ref(f.Func)[1:]
		}
		if f.Block != nil {
			r.Block = blockName(f.Block)
		}
		if pos := f.Err.Pos; pos.IsValid() {
			r.Source = pos.Source.Name
			r.Line = pos.Line()
			r.Column = pos.Column()
		}
		reports = append(reports, r)
	}
	return reports
}
