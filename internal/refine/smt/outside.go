package smt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"irlab/internal/host"
)

// A program is an outside solver.
type program struct {
	// arguments have it read SMT-LIB from its standard input, and stop after so much work of its own.
	arguments    func(resources int64) []string
	stepsPerUnit float64 // about how many of our steps take as long as one unit of that work
	statistics   string  // the command that has it say how much work it did
	spent        *regexp.Regexp
}

// Neither solver is given options that change how it solves: z3 has given a false "unsat" under some.
var programs = map[string]program{
	"z3": {
		arguments:    func(n int64) []string { return []string{"-in", "-smt2", "-memory:2048", fmt.Sprint("rlimit=", n)} },
		stepsPerUnit: 0.5,
		statistics:   "(get-info :rlimit)",
		spent:        regexp.MustCompile(`:rlimit (\d+)`),
	},
	"cvc5": {
		arguments:    func(n int64) []string { return []string{"--lang=smt2", "--fp-exp", fmt.Sprint("--rlimit-per=", n)} },
		stepsPerUnit: 20,
		statistics:   "(get-info :all-statistics)",
		spent:        regexp.MustCompile(`resourceUnitsUsed"? (\d+)`),
	},
}

// OutsideNames returns the names of the outside solvers that irlab can use.
func OutsideNames() []string { return slices.Sorted(maps.Keys(programs)) }

// cutShort is in the message with which cvc5 1.0 aborts if its budget runs out inside its SAT solver.
const cutShort = "can only get value in satisfied state"

// stepsPerStart is what starting a program counts as.
const stepsPerStart = 50_000

// Outside returns the solver that runs z3 or cvc5, once for each query.
func Outside(h host.Host, name string) (Solver, error) {
	p, ok := programs[name]
	if !ok {
		return nil, fmt.Errorf("there is no solver named %q", name)
	}
	path, err := h.LookPath(name)
	if errors.Is(err, host.ErrNotOnPath) {
		return nil, fmt.Errorf("%s is not installed, or is not on PATH", name)
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, condition *Term, budget *Budget) (*Model, error) {
		if condition.IsZero() {
			return nil, nil
		}
		budget.Steps -= stepsPerStart
		if budget.Steps <= 0 {
			return nil, ErrBudget
		}
		s := newScript(condition)
		resources := min(int64(float64(budget.Steps)/p.stepsPerUnit)+1, 1<<32-1)
		cmd := h.Command(ctx, path, p.arguments(resources)...)
		cmd.Stdin = strings.NewReader(s.String() + p.statistics + "\n" + s.valueQuery())
		output, failure := cmd.CombinedOutput() // it also fails when there is no model to ask about
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		answer, rest, _ := strings.Cut(string(output), "\n")
		if found := p.spent.FindStringSubmatch(rest); found != nil {
			units, _ := strconv.ParseFloat(found[1], 64)
			budget.Steps -= int64(units * p.stepsPerUnit)
		}
		answer = strings.TrimSpace(answer)
		switch {
		case answer == "unsat":
			return nil, nil
		case answer == "sat":
			return s.model(condition, rest)
		case strings.HasPrefix(answer, "unknown"), strings.Contains(answer, "resource limit"), strings.Contains(answer, cutShort):
			budget.Steps = 0
			return nil, ErrBudget
		case strings.Contains(answer, "memory"), strings.Contains(answer, "bad_alloc"):
			return nil, ErrTooLarge
		case answer == "":
			return nil, fmt.Errorf("%s gave no answer: %w", name, failure)
		}
		return nil, fmt.Errorf("%s failed: %s", name, answer)
	}, nil
}

// valuesBegin marks where the values start in a solver's output.
const valuesBegin = "values:"

func (s *script) valueQuery() string {
	queries := each(s.queried, func(t *Term) string { return "(get-value (" + vector(t) + "))\n" })
	return `(echo "` + valuesBegin + `")` + "\n" + strings.Join(queries, "")
}

// valuePattern matches the end of the answer to a get-value.
var valuePattern = regexp.MustCompile(`(?m)(?:#b([01]+)|#x([0-9a-fA-F]+)|\(_ bv(\d+) \d+\))\)\)\s*$`)

func (s *script) model(condition *Term, output string) (*Model, error) {
	_, output, _ = strings.Cut(output, valuesBegin)
	answers := valuePattern.FindAllStringSubmatch(output, -1)
	if len(answers) != len(s.queried) {
		return nil, ErrDisagreement
	}
	values := map[*Term]*big.Int{}
	for i, answer := range answers {
		for group, base := range []int{2, 16, 10} {
			if digits := answer[group+1]; digits != "" {
				values[s.queried[i]], _ = new(big.Int).SetString(digits, base)
			}
		}
	}
	m := newModel()
	for _, t := range s.queried {
		switch t.op {
		case opVar:
			m.values[t] = values[t]
		case opApply:
			row := Row{Result: values[t]}
			for _, arg := range t.args {
				row.Args = append(row.Args, values[arg])
			}
			m.addRow(t.fn, row)
		}
	}
	if !m.Holds(condition) {
		return nil, ErrDisagreement
	}
	return m, nil
}
