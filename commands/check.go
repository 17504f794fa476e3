package commands

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"irlab/internal/host/load"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/internal/ir/builder"
	"irlab/internal/ir/verify"
	"irlab/internal/ir/words"
	"irlab/internal/refine"
	"irlab/internal/refine/prove"
	"irlab/internal/refine/smt"
	"irlab/internal/view"
	"irlab/passes/blame"
	"irlab/session"
)

func checkCommand() *command {
	return &command{
		name: "check", group: groupTransform, usage: "[@f[(ARGS)]] [CHECKPOINT | FILE] | @src @tgt | FILE FILE", maxArgs: 2,
		complete: completeAny(completeCheckpoints, completeFunctions),
		flags: []flag{
			{name: "require", value: "VERDICT", help: "fail unless every function is proved, or at least bounded"},
			{name: "defined-inputs", help: "assume that no argument is poison"},
			{name: "undef-inputs", help: "also try arguments that are undef"},
			{name: "solver", value: "NAME", help: "prove with builtin, z3 or cvc5"},
			{name: "timeout", value: "TIME", help: "give the solver so long for each function, such as 30s, in place of its budget of steps"},
			{name: "unroll", value: "N", help: "where induction fails, prove for loops that run at most N times"},
			{name: "smt", value: "FILE", help: "write the solver's queries, in SMT-LIB"},
			{name: "trials", value: "N", help: "make up at most N inputs for each function (500)"},
			{name: "against", value: "PASS", help: "also list the moves that irlab's own PASS can still make"},
			{name: "complete", help: "with --against, fail if any move was missed"},
			jsonFlag,
		},
		summary: "prove that the last pass, or all since a checkpoint, kept the code's behaviour",
		help: "Each function that changed gets a verdict. It is `proved` if on every input the new version does only what the old " +
			"one may do, and `bounded` if that is proved for loops that run a few times. It is `tested` if there is no proof and " +
			"no input that was tried shows a difference. `check` fails if a function `differs`, and shows the input and both runs; " +
			"or if it is `unknown`, because nothing could be compared.\n\n" +
			"Undefined behaviour in the original excuses a difference; new undefined behaviour is one. " +
			"`check @src @tgt` compares two functions of the module, and `check OLD.ll NEW.ll` two files. " +
			"`check FILE` compares the module with that file, or the file's @src with its @tgt if it has those.",
		example: "pass licm\ncheck\ncheck @work(2, 5, 4) --against licm",
		run:     runCheck,
	}
}

// A CheckFlag is a flag of check, for the subcommand to offer too. Value names what it takes, if anything.
type CheckFlag struct{ Name, Value, Help string }

// CheckFlags returns the flags of check.
func CheckFlags() (flags []CheckFlag) {
	for _, f := range checkCommand().flags {
		flags = append(flags, CheckFlag{f.name, f.value, f.help})
	}
	return flags
}

// CheckCommand returns the line that checks one file or two. Each flag is its spelling, and then any value.
func CheckCommand(files []string, flags [][]string) string {
	words := []string{"check"}
	for _, file := range files {
		if !looksLikeFile(file) {
			file = "./" + file
		}
		words = append(words, quote(file))
	}
	for _, f := range flags {
		words = append(words, f[0])
		if len(f) > 1 {
			words = append(words, quote(f[1]))
		}
	}
	return strings.Join(words, " ")
}

// A checkReport is the whole answer of check.
type checkReport struct {
	Differs   bool            `json:"differs"`
	Functions []refine.Report `json:"functions"`
	Against   *missedMoves    `json:"against,omitempty"`
	Blame     *blameReport    `json:"blame,omitempty"`
}

// A comparison is what check is asked to compare.
type comparison struct {
	refine.Options
	before, after string
	base          *session.Entry // after which the module was as before; nil if that is no state of the session
	pairs         [][2]string    // the functions of one module to compare with each other
	least         refine.Verdict
}

func runCheck(c *call) error {
	k := &comparison{Options: refine.Options{MaxSteps: c.MaxSteps, MaxMemory: c.MaxMemory, Host: c.Host, Dir: c.programDir(), Promote: c.promote}}
	if err := c.checkFlags(k); err != nil {
		return err
	}
	if err := c.checkSubjects(k); err != nil {
		return err
	}
	var queries strings.Builder
	smtFile, wantsQueries := c.flag("smt")
	if wantsQueries {
		k.Query = func(function, purpose, text string) {
			fmt.Fprintf(&queries, "; %+q: %+q\n; The answer unsat means no.\n%s(reset)\n\n", function, purpose, text)
		}
	}
	r, err := c.compare(k)
	if err != nil {
		return err
	}
	if wantsQueries {
		text := strings.TrimSuffix(queries.String(), "(reset)\n\n")
		if err := c.writeFile(smtFile, []byte(cmp.Or(text, "; No query was made.\n"))); err != nil {
			return err
		}
	}
	r.Blame, err = c.blame(k, r.Functions)
	if err != nil {
		return err
	}
	if err := report(c, r, view.Group{r.view(), c.blameView(r.Blame, r.Functions)}); err != nil {
		return err
	}
	return c.checkVerdict(r, k.least)
}

func (c *call) compare(k *comparison) (r checkReport, err error) {
	if pass, ok := c.flag("against"); ok {
		name, err := pipelineText(pass)
		if err != nil {
			return r, err
		}
		r.Against, err = c.findMissed(name, k.Func, k.before, k.after)
		if err != nil {
			return r, pass.locate(err)
		}
	}
	if k.pairs == nil {
		k.pairs = [][2]string{{k.Func, ""}}
	}
	r.Functions = []refine.Report{}
	for _, pair := range k.pairs {
		k.Func = pair[0]
		k.NewFunc = pair[1]
		reports, err := refine.Modules(c.ctx, k.before, k.after, k.Options)
		if err != nil {
			return r, c.name().locate(err)
		}
		r.Functions = append(r.Functions, reports...)
	}
	r.Differs = slices.ContainsFunc(r.Functions, func(f refine.Report) bool { return f.Verdict == refine.Differs })
	return r, nil
}

func (c *call) checkFlags(k *comparison) (err error) {
	k.least = refine.Tested
	if a, ok := c.flag("require"); ok {
		k.least = refine.Verdict(a.value())
		if k.least != refine.Proved && k.least != refine.Bounded {
			return a.errorf("--require takes proved or bounded")
		}
	}
	switch {
	case c.has("defined-inputs") && c.has("undef-inputs"):
		return c.name().errorf("--defined-inputs rules out the arguments that --undef-inputs asks for")
	case c.has("complete") && !c.has("against"):
		return c.name().errorf("--complete needs a pass to compare with").WithHint("say `check --against licm --complete`")
	case c.has("defined-inputs"):
		k.Inputs = prove.DefinedInputs
	case c.has("undef-inputs"):
		k.Inputs = prove.UndefInputs
	}
	if a, ok := c.flag("solver"); ok && a.value() != "builtin" {
		k.Solver = a.value()
		if !slices.Contains(smt.OutsideNames(), k.Solver) {
			return a.errorf("there is no solver named %s; there are builtin, z3 and cvc5", k.Solver)
		}
		if err := c.allow(a, "run "+k.Solver); err != nil {
			return err
		}
	}
	if a, ok := c.flag("timeout"); ok {
		text := a.value()
		if strings.Trim(text, "0123456789.") == "" {
			text += "s"
		}
		k.Timeout, err = time.ParseDuration(text)
		if err != nil || k.Timeout <= 0 {
			return a.errorf("--timeout takes a time, such as 30s or 2m")
		}
	}
	if a, ok := c.flag("smt"); ok {
		if err := c.mayWrite(a); err != nil {
			return err
		}
	}
	if a, ok := c.flag("unroll"); ok {
		k.Unroll, err = a.count()
		if err != nil {
			return err
		}
	}
	if a, ok := c.flag("trials"); ok {
		k.Trials, err = a.count()
	}
	return err
}

func looksLikeFile(word string) bool {
	return !strings.HasPrefix(word, "@") && (filepath.Ext(word) != "" || strings.ContainsRune(word, filepath.Separator))
}

// checkSubjects reads what is to be compared: an earlier state of the module, two of its functions, or files.
func (c *call) checkSubjects(k *comparison) error {
	base := c.session.State.BeforePass
	var functions []string
	var files []arg
	for _, a := range c.args {
		found, missing := c.session.Find(a.value())
		switch {
		case missing == nil:
			base = found
		case strings.Contains(a.text, "(") && !looksLikeFile(a.value()):
			f, args, err := builder.ParseCall(c.journal(), a.pos.Source, a.pos.Offset, a.end())
			if err != nil {
				return err
			}
			k.Args = args
			functions = append(functions, ir.Ref(f))
		case a.text[0] == '@' || c.module().Func(a.text) != nil:
			f, err := c.function(a)
			if err != nil {
				return err
			}
			functions = append(functions, ir.Ref(f))
		case looksLikeFile(a.value()):
			files = append(files, a)
		default:
			return a.locate(missing)
		}
	}
	if len(files) > 0 {
		return c.checkFiles(k, files, functions)
	}
	if err := verify.Check(c.module()); err != nil {
		return err
	}
	k.after = asm.Module(c.module())
	if len(functions) == 2 {
		k.before = k.after
		k.pairs = [][2]string{{functions[0], functions[1]}}
		return nil
	}
	if len(functions) == 1 {
		k.Func = functions[0]
	}
	if base == nil {
		return c.name().errorf("no pass has run on this module, so there is nothing to compare it with").
			WithHint("to check edits of your own, say `checkpoint NAME` before them and `check NAME` after; `check @src @tgt` compares two functions")
	}
	k.base = base
	k.WholeProgram = c.ranWholeProgramPass(base)
	var err error
	c.session.Peek(base, func(m *ir.Module, _ *ir.Footprint) {
		k.before = asm.Module(m)
		if verify.Check(m) != nil {
			err = c.name().errorf("the earlier version does not verify, so it has no behaviour to compare with")
		}
	})
	return err
}

// checkFiles compares the functions of two files by name. Given one file, it compares each @src
// there with its @tgt, or if there are none, the file with the module.
func (c *call) checkFiles(k *comparison, files []arg, functions []string) error {
	if len(files)+len(functions) != len(c.args) {
		return files[0].errorf("a file cannot be compared with a checkpoint")
	}
	before, err := c.verifiedFile(files[0])
	if err != nil {
		return err
	}
	k.before = asm.Module(before)
	after := c.module()
	pairs := sourcesAndTargets(before)
	switch {
	case len(files) == 2:
		after, err = c.verifiedFile(files[1])
	case len(functions) == 1:
		k.Func = functions[0]
		err = verify.Check(after)
	case len(pairs) > 0:
		k.after = k.before
		k.pairs = pairs
		return nil
	case len(slices.Collect(after.Definitions())) == 0:
		return files[0].errorf("%s does not define both @src and @tgt", files[0].value()).WithHint("give two files to compare each function of one with the other's")
	default:
		err = verify.Check(after)
	}
	if err != nil {
		return err
	}
	// With nothing to compare, there would be no difference to find.
	isCompared := func(f *ir.Func) bool {
		other := after.Func(f.Name())
		return other != nil && !other.IsDeclaration()
	}
	if !slices.ContainsFunc(slices.Collect(before.Definitions()), isCompared) {
		return files[0].errorf("%s defines no function that the other version does", files[0].value())
	}
	k.after = asm.Module(after)
	k.Unchanged = true
	return nil
}

func (c *call) verifiedFile(a arg) (*ir.Module, error) {
	h, path, err := c.readable(a)
	if err != nil {
		return nil, err
	}
	m, err := load.File(c.ctx, h, path, nil)
	if err != nil {
		return nil, err
	}
	return m, verify.Check(m)
}

// sourcesAndTargets pairs the functions that are named as in Alive2's tests: @src with @tgt, @src2 with @tgt2.
func sourcesAndTargets(m *ir.Module) (pairs [][2]string) {
	for f := range m.Definitions() {
		suffix, isSource := strings.CutPrefix(f.Name(), "src")
		target := m.Func("tgt" + suffix)
		if isSource && target != nil {
			pairs = append(pairs, [2]string{ir.Ref(f), ir.Ref(target)})
		}
	}
	return pairs
}

// ranWholeProgramPass reports whether, since an entry, one of LLVM's passes has run that specialises
// internal functions and variables to the way that the module uses them.
func (c *call) ranWholeProgramPass(since *session.Entry) bool {
	done, _ := c.session.History()
	return slices.ContainsFunc(done[slices.Index(done, since)+1:], func(e *session.Entry) bool { return blame.IsWholeProgram(e.Text()) })
}

func (c *call) promote(j *ir.Journal) error { return blame.Promote(c.ctx, j) }

// checkVerdict fails if the versions differ, or if a verdict is not as good as was asked for.
func (c *call) checkVerdict(r checkReport, least refine.Verdict) error {
	var differences, unknown, short []string
	for _, f := range r.Functions {
		switch {
		case f.Verdict == refine.Differs:
			differences = append(differences, differenceText(f.Difference, len(differences) < mostExplained))
		case f.Verdict == refine.Unknown:
			unknown = append(unknown, f.Func+": "+f.Reason)
		case !f.Verdict.Meets(least):
			short = append(short, fmt.Sprintf("%s is %s", f.Func, f.Verdict))
		}
	}
	switch {
	case len(differences) > 0:
		return errors.New(strings.Join(differences, "\n"))
	case len(unknown) > 0:
		return c.name().errorf("cannot tell about %s", firstOf(unknown)).WithHint("if no input was of use, give arguments that work, as in `check @f(1, 2)`")
	case len(short) > 0:
		return c.name().errorf("not %s, as --require asks: %s", least, firstOf(short))
	case c.has("complete") && r.Against.Missed > 0:
		return c.name().errorf("not complete: %s can still make %s", r.Against.Pass, words.Count(r.Against.Missed, "move"))
	}
	return nil
}

func firstOf(items []string) string {
	if len(items) == 1 {
		return items[0]
	}
	return fmt.Sprintf("%s (and %d more)", items[0], len(items)-1)
}
