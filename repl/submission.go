package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/host"
	"irlab/internal/ir"
)

// A submission is all that a student's file brings to the tests: a module, or a pass. Both are nil if it brings nothing.
type submission struct {
	module *ir.Module
	pass   *commands.Submission
}

// load reads a submission in a session of its own, which has the bound on memory that a run has.
// An error may come with something to mark all the same.
func (x *Exam) load(ctx context.Context, options commands.Options, job Job) (submission, error) {
	options.Host = options.Host.WithMemory(host.HeapInUse() + cmp.Or(job.MaxMemory, engine.DefaultMaxMemory))
	if x.ofPasses && !commands.IsReplayFile(job.File) {
		pass, err := readPass(options.Host, job)
		return submission{pass: pass}, err
	}
	options.Marking.Forbidden = x.forbidden
	lab := commands.New(options)
	lab.Dir = filepath.Dir(job.File)
	err := build(ctx, lab, job.File)
	if _, isGreedy := errors.AsType[host.OutOfMemory](err); isGreedy {
		return submission{}, err
	}
	if x.ofPasses {
		if pass := lab.LatestOwnPass(); pass != nil {
			return submission{pass: pass}, err
		}
		return submission{}, cmp.Or(err, fmt.Errorf("%s defines no pass", job.File))
	}
	if m := lab.Session().Module(); !isEmpty(m) {
		return submission{module: m}, err
	}
	return submission{}, cmp.Or(err, fmt.Errorf("%s builds nothing", job.File))
}

func isEmpty(m *ir.Module) bool {
	for range m.Symbols() {
		return false
	}
	return len(m.Types()) == 0
}

// readPass takes a file for a pass. A script or a file of rules is read now, within the confinement.
func readPass(confined host.Host, job Job) (*commands.Submission, error) {
	if _, err := confined.Stat(job.File); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", job.File, host.Cause(err))
	}
	switch kind := strings.ToLower(filepath.Ext(job.File)); {
	case kind == ".star", kind == ".rules":
		src, err := confined.ReadText(job.File)
		if err != nil {
			return nil, err
		}
		return commands.WrittenPass(filepath.Base(job.File), src.Text), nil
	case kind == ".ll":
		return nil, fmt.Errorf("%s is a module, and the tests are for a pass", job.File)
	case !job.Native:
		return nil, diag.Errorf(diag.Pos{}, "%s is not a .star or .rules file, and so would run as native code", job.File).
			WithHint("--native allows that; nothing then confines it, so use a machine or container that you can throw away")
	}
	path, err := filepath.Abs(job.File)
	return commands.NativePass(path, job.PluginPass), err
}

// build opens a module, or runs the commands that build one. It goes on after one that fails, as the
// student's own session did, and returns the first failure that the student did not expect.
func build(ctx context.Context, lab *commands.Lab, path string) (first error) {
	texts := []commands.Passage{{Source: &diag.Source{Name: path, Text: commands.OpeningCommand(filepath.Base(path))}}}
	if commands.IsReplayFile(path) {
		var err error
		texts, err = commands.ReadReplay(lab.Host, path)
		if err != nil {
			return err
		}
	}
	for _, src := range texts {
		if err := lab.Host.Afford(src.Source); err != nil {
			return err
		}
		for _, e := range commands.Split(src.Source).Entries {
			if !commands.Builds(e) {
				continue
			}
			err := lab.Execute(ctx, e, commands.Console{})
			if errors.Is(err, commands.ErrQuit) {
				return first
			}
			if _, isGreedy := errors.AsType[host.OutOfMemory](err); isGreedy || ctx.Err() != nil {
				return err
			}
			if located, ok := errors.AsType[*diag.Error](err); ok && !commands.IsReplayFile(path) && located.Pos.Source == e.Source {
				err = errors.New(located.Message) // the student did not write this command
			}
			if first == nil && !e.ExpectsFailure() {
				first = err
			}
		}
	}
	return first
}
