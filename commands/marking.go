package commands

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kballard/go-shellquote"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/passes"
	"irlab/passes/bridge"
	"irlab/passes/star"
	"irlab/session"
)

// Marking is what `irlab grade` changes about a Lab.
type Marking struct {
	// Forbidden are the passes that a submission may not run while it is loaded.
	Forbidden []string
	// Teacher, if not nil, is confined to the folder of the tests. A file that a command names is
	// looked for there first. Programs never get this host, so they cannot read a reference answer.
	Teacher *host.Host
	// Submission, if not nil, is what `pass submission` runs.
	Submission *Submission
}

// submissionName stands for the student's pass or analysis in a teacher's tests.
const submissionName = "submission"

// A Submission is a student's pass.
type Submission struct {
	spec   passes.Spec
	plugin string
}

// WrittenPass returns the pass that a .star or .rules file holds.
func WrittenPass(name, text string) *Submission {
	spec := passes.Spec{Pass: star.Prefix + name, Source: text + "\n"}
	if extension(name) == ".rules" {
		spec.Pass = "instcombine"
		spec.Options = []string{"rules=" + name}
	}
	return &Submission{spec: spec}
}

// LatestOwnPass returns the pass that was last written in the session, or nil.
func (l *Lab) LatestOwnPass() *Submission {
	d, ok := l.session.LatestDefinition(session.PassKind)
	if !ok {
		return nil
	}
	return WrittenPass(d.Name, d.Source.Text)
}

// NativePass returns the pass that a program is, or the one that a plugin registers under a name, by default its file's.
func NativePass(path, name string) *Submission {
	kind := extension(path)
	if kind != ".so" && kind != ".dylib" && kind != ".dll" {
		return &Submission{spec: passes.Spec{Pass: "exec:" + shellquote.Join(shellquote.Join(path))}}
	}
	stem := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "lib")
	return &Submission{spec: passes.Spec{Pass: "llvm:" + cmp.Or(name, stem)}, plugin: path}
}

// IsNative reports whether the pass runs outside irlab.
func (s *Submission) IsNative() bool { return s != nil && bridge.Is(s.spec.Pass) }

// parsePipeline is passes.Parse, for a pipeline that may name the submission, and may not name a forbidden pass.
func (c *call) parsePipeline(pipeline string, options ...string) ([]passes.Spec, error) {
	handedIn := c.Marking.Submission
	standIn := star.Prefix + submissionName
	if handedIn != nil {
		pipeline = namesSubmission().ReplaceAllString(pipeline, "${1}"+standIn+"${2}")
	}
	specs, err := passes.Parse(pipeline, options...)
	if err != nil {
		return nil, err
	}
	for i, spec := range specs {
		switch {
		case slices.Contains(c.Marking.Forbidden, spec.Pass):
			return nil, forbidden(spec.Pass)
		case handedIn != nil && spec.Pass == standIn:
			specs[i] = handedIn.spec
			if handedIn.plugin != "" {
				c.flags["plugin"] = append(c.flags["plugin"], arg{text: quote(handedIn.plugin), pos: c.entry.Pos()})
			}
		}
	}
	return specs, nil
}

var namesSubmission = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[,\s"])` + submissionName + `($|[,\s"])`) })

func forbidden(pass string) error {
	return diag.Errorf(diag.Pos{}, "this assignment does not allow the built-in pass %s", pass)
}

// requireAllowedPasses refuses a saved session in which a forbidden pass has run.
func (c *call) requireAllowedPasses() error {
	for _, stats := range c.session.State.Progress.Stats() {
		if slices.Contains(c.Marking.Forbidden, stats.Pass) {
			return forbidden(stats.Pass)
		}
	}
	return nil
}

// Adopt makes a module that another Lab has built the session's own.
func (l *Lab) Adopt(m *ir.Module, file string) {
	_ = l.session.Do("open "+quote(file), func() error { // it fails only if this function does
		l.session.Replace(m)
		return nil
	})
}

// RunsSubmission reports whether an entry runs a student's pass or analysis.
func RunsSubmission(e *script.Entry) bool {
	code := e.Text()[:script.CodeEnd(e.Text())]
	cmd := commandOf(e)
	return cmd != nil && slices.Contains([]string{"pass", "step", "dataflow"}, cmd.name) && namesSubmission().MatchString(code)
}

// FileNames returns the words of a command that could be names of files.
func FileNames(e *script.Entry) []string {
	if commandOf(e) == nil {
		return nil
	}
	var names []string
	for _, word := range splitWords(e.Source, e.Start())[1:] {
		names = append(names, word.value())
		// As in --input=FILE, star:FILE or instcombine<rules=FILE>.
		names = append(names, strings.FieldsFunc(word.value(), func(r rune) bool { return strings.ContainsRune("=:,<>;", r) })...)
	}
	return names
}

func commandOf(e *script.Entry) *command { return byName()[script.Command(e.Text(), isCommand)] }

// Judges reports whether an entry is there to pass or fail: it has expectations, or its command is a test.
func Judges(e *script.Entry) bool {
	cmd := commandOf(e)
	return len(e.Expectations) > 0 || cmd != nil && slices.Contains([]string{"assert", "verify", "check", "goal"}, cmd.name)
}

// Builds reports whether an entry may have a part in making the module, and does not only look at it, run it or save it.
func Builds(e *script.Entry) bool {
	cmd := commandOf(e)
	return cmd == nil || cmd.group != groupLook && cmd.group != groupRun && !slices.Contains([]string{"check", "why", "stats", "save", "emit"}, cmd.name)
}
