package bridge

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// This file reads the lines by which opt tells what it is doing:
//
//	BISECT: running pass (4) loop-rotate on loop %for.cond in function sum
//	Running pass: LoopRotatePass on loop %for.cond in function sum
//	*** IR Dump Before LoopRotatePass on loop %for.body in function sum ***
//	*** IR Dump After LoopRotatePass on loop %for.body in function sum ***
//	*** IR Pass LoopDeletionPass invalidated ***
//
// A pass that opt cannot be told to leave out, which LLVM calls required, has no BISECT line.

// progressFlags ask opt to name each pass that it runs, and to leave out those after a limit; -1 is none.
func progressFlags(limit int) []string {
	return []string{"-debug-pass-manager=quiet", fmt.Sprint("-opt-bisect-limit=", limit)}
}

// A lineKind is what a line of the log says.
type lineKind uint8

const (
	otherLine    lineKind = iota // IR, or what a pass itself prints
	quietLine                    // one of opt's own, which ends a dump and says nothing new
	passBegins                   // log.current is the pass
	dumpAtStart                  // the module follows
	dumpBefore                   // of log.subject, which has changed something
	dumpAfter                    //
	unitIsNoMore                 // log.subject has deleted the loop or function that it was given
)

// A log follows opt through its passes.
type log struct {
	program *Program
	current Change            // the latest pass to begin
	subject Change            // the pass that the latest dump is about
	latest  map[string]Change // by class; a pass may run others before it ends
	limit   int
	bisect  string // the BISECT line of the pass that is about to begin
	inFunc  string // the function of the latest function pass
}

func newLog(p *Program) *log { return &log{program: p, latest: map[string]Change{}} }

func (l *log) header(line []byte) lineKind {
	if len(line) == 0 || line[0] != '*' && line[0] != 'R' && line[0] != 'B' {
		return otherLine
	}
	has := func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }
	ends := func(suffix string) bool { return bytes.HasSuffix(line, []byte(suffix)) }
	switch {
	case has("BISECT: running pass ("):
		l.limit++
		l.bisect = string(line)
		return quietLine
	case has("BISECT: "):
		return quietLine
	case has("Running pass: "):
		l.begin(string(line[len("Running pass: "):]))
		return passBegins
	case has("*** IR Dump At Start"):
		return dumpAtStart
	case !has("*** IR "):
		return otherLine
	case ends(" no change ***"), ends(" filtered out ***"), ends(" ignored ***"):
		return quietLine
	case has("*** IR Dump Before "):
		return l.about(line[len("*** IR Dump Before "):], " on ", dumpBefore)
	case has("*** IR Dump After "):
		return l.about(line[len("*** IR Dump After "):], " on ", dumpAfter)
	case has("*** IR Deleted After "):
		return l.about(line[len("*** IR Deleted After "):], " on ", dumpAfter)
	case has("*** IR Pass "):
		return l.about(line[len("*** IR Pass "):], " invalidated", unitIsNoMore)
	}
	return quietLine
}

// about finds the pass whose class begins a text. One that only runs other passes is of no interest.
func (l *log) about(text []byte, after string, kind lineKind) lineKind {
	class, _, _ := bytes.Cut(text, []byte(after))
	subject, ok := l.latest[string(class)]
	if !ok || subject.Number != l.current.Number {
		return quietLine
	}
	l.subject = subject
	return kind
}

var (
	sizeSuffix = regexp.MustCompile(` \(\d+ (instructions?|nodes?)\)$`)
	loopUnit   = regexp.MustCompile(`^loop (%.*) in function |Loop at depth .*?(%[^%,<]*)<header>`)
)

func (l *log) begin(text string) {
	class, unit, _ := strings.Cut(text, " on ")
	c := Change{Number: l.current.Number + 1, class: class, limit: l.limit, bisectLine: l.bisect, required: l.bisect == ""}
	l.bisect = ""
	bare := sizeSuffix.ReplaceAllString(unit, "")
	// From 15 to 18 a loop goes by its header's name alone, but a function is followed by its size.
	namesLoop := bare == unit && l.program.version >= 15 && l.program.version <= 18
	switch loop := loopUnit.FindStringSubmatch(unit); {
	case unit == "[module]":
	case loop != nil:
		c.Loop = loop[1] + loop[2]
		c.Funcs = []string{l.inFunc}
	case strings.HasPrefix(bare, "("): // functions that call each other
		c.Funcs = strings.Split(strings.Trim(bare, "()"), ", ")
	case namesLoop:
		c.Loop = "%" + unit
		c.Funcs = []string{l.inFunc}
	default:
		l.inFunc = bare
		c.Funcs = []string{bare}
	}
	l.current = c
	l.latest[class] = c
}

// irregularNames has the passes whose name is not that of their class with hyphens put in.
var irregularNames = map[string]string{
	"AlwaysInlinerPass": "always-inline", "ArgumentPromotionPass": "argpromotion", "ConstantMergePass": "constmerge",
	"ControlHeightReductionPass": "chr", "CorrelatedValuePropagationPass": "correlated-propagation",
	"DeadArgumentEliminationPass": "deadargelim", "EliminateAvailableExternallyPass": "elim-avail-extern",
	"EntryExitInstrumenterPass": "ee-instrument", "ForceFunctionAttrsPass": "forceattrs", "IndVarSimplifyPass": "indvars",
	"InferFunctionAttrsPass": "inferattrs", "InlinerPass": "inline", "LoopFullUnrollPass": "loop-unroll-full",
	"LoopIdiomRecognizePass": "loop-idiom", "LoopLoadEliminationPass": "loop-load-elim", "LowerExpectIntrinsicPass": "lower-expect",
	"MemProfRemoveInfo": "memprof-remove-attributes", "MergedLoadStoreMotionPass": "mldst-motion",
	"PostOrderFunctionAttrsPass": "function-attrs", "PromotePass": "mem2reg", "ReversePostOrderFunctionAttrsPass": "rpo-function-attrs",
	"WarnMissedTransformationsPass": "transform-warning", "VerifierPass": "verify", "ConstantHoistingPass": "consthoist",
	"SinkingPass": "sink", "LoopStrengthReducePass": "loop-reduce", "StripSymbolsPass": "strip", "InstructionNamerPass": "instnamer",
}

// knownNames has, for each opt's path, a map from the squeezed names of its passes to their names.
var knownNames sync.Map

// squeeze leaves a name's letters and digits, in lower case.
func squeeze(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

var passWord = regexp.MustCompile(`[\w-]+`)

// passName returns the name that selects a pass in a pipeline. Where that cannot be told, it is
// the pass's C++ class.
func (p *Program) passName(ctx context.Context, c Change) string {
	_, said, _ := strings.Cut(c.bisectLine, ") ")
	said, _, _ = strings.Cut(said, " on ")
	if said != "" && said != c.class {
		return said
	}
	if name, ok := irregularNames[c.class]; ok {
		return name
	}
	class := c.class[strings.LastIndex(c.class, ":")+1:]
	wanted := squeeze(strings.TrimSuffix(class, "Pass"))
	for _, typed := range passWord.FindAllString(strings.TrimPrefix(p.name, llvmPrefix), -1) {
		if squeeze(typed) == wanted || squeeze(typed) == squeeze(class) {
			return typed
		}
	}
	if name, ok := p.builtInNames(ctx)[wanted]; ok {
		return name
	}
	return class
}

func (p *Program) builtInNames(ctx context.Context) map[string]string {
	if known, ok := knownNames.Load(p.path); ok {
		return known.(map[string]string)
	}
	listing, err := p.options.Host.Command(ctx, p.path, "--print-passes").Output()
	if err != nil {
		return nil
	}
	names := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		name, _, _ := strings.Cut(strings.TrimSpace(line), "<")
		names[squeeze(name)] = name
	}
	knownNames.Store(p.path, names)
	return names
}
