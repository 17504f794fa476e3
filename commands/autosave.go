package commands

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"irlab/internal/base/diag"
	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/session"
)

// An Autosave keeps a session on disk as it changes, so that a killed process loses no finished command.
//
// Its file is a line with the length of a .session file, that file, and a line of JSON for each
// later command. So a command costs one short write, however large the module. One that depends on
// anything outside the session could not be repeated, and starts the file afresh, as leaving does.
type Autosave struct {
	lab     *Lab
	path    string
	log     host.File // nil while the file is missing or behind
	logged  int       // commands since the snapshot
	failing bool

	mark    session.Mark
	engine  string
	outside int
}

// A loggedCommand is a command to repeat or, if Source is "", only to add to the transcript.
type loggedCommand struct {
	Text        []byte // not a string, since JSON would mend invalid UTF-8
	Source      string
	LinesBefore int
}

const (
	autosaveExtension = ".autosave"
	keptAutosaves     = 5
)

// NewAutosave saves the Lab's session in a folder from its next change on.
func (l *Lab) NewAutosave(dir string) *Autosave {
	name := fmt.Sprintf("%s-%d%s", l.Host.Now().Format("20060102-150405"), host.Pid(), autosaveExtension)
	return &Autosave{lab: l, path: filepath.Join(dir, name), mark: l.session.Mark(), engine: l.session.Engine, outside: l.outside}
}

// Record saves what an entry has just done. After a failure it tries again with each entry, but reports only the first.
func (a *Autosave) Record(e *script.Entry) error {
	s := a.lab.session
	changed, repeatable := !s.Mark().SameState(a.mark) || s.Engine != a.engine, a.lab.outside == a.outside
	typed, recorded := s.Mark().Latest(a.mark)
	a.mark, a.engine, a.outside = s.Mark(), s.Engine, a.lab.outside
	var err error
	switch {
	case a.failing, changed && (a.log == nil || !repeatable):
		err = a.snapshot()
	case changed:
		err = a.append(loggedCommand{[]byte(e.Source.Text), e.Source.Name, e.Source.LinesBefore})
	case recorded && a.log != nil:
		err = a.append(loggedCommand{Text: []byte(typed.Text)})
	}
	reported := a.failing
	if a.failing = err != nil; reported {
		return nil
	}
	return err
}

func (a *Autosave) append(command loggedCommand) error {
	a.logged++
	return json.NewEncoder(a.log).Encode(command)
}

func (a *Autosave) snapshot() error {
	if a.log != nil {
		_ = a.log.Close() // all that it was given is about to be written again
		a.log = nil
	}
	data, err := a.lab.session.Encode()
	if err == nil {
		err = a.lab.Host.WriteFile(a.path, append(fmt.Appendln(nil, len(data)), data...))
	}
	if err != nil {
		return err
	}
	saved := autosaves(a.lab.Host, filepath.Dir(a.path))
	for _, old := range saved[min(len(saved), keptAutosaves):] {
		if info, err := a.lab.Host.Stat(old); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = a.lab.Host.Files().Remove(old) // it is tried again next time
		}
	}
	a.logged = 0
	a.log, err = a.lab.Host.Files().OpenFile(a.path, host.WriteOnly|host.Append, 0)
	return err
}

// Close leaves a file with no commands to repeat, which any later irlab reads exactly.
func (a *Autosave) Close() (err error) {
	if a.logged > 0 || a.failing {
		err = a.snapshot()
	}
	if a.log != nil {
		err = errors.Join(err, a.log.Close())
	}
	return err
}

// autosaves returns the saved sessions in a folder, the latest to have changed first.
func autosaves(h host.Host, dir string) []string {
	entries, _ := h.Files().ReadDir(dir) // no folder, no sessions
	var paths []string
	changed := map[string]time.Time{}
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), autosaveExtension) {
			path := filepath.Join(dir, e.Name())
			paths, changed[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return changed[b].Compare(changed[a]) })
	return paths
}

// Resume brings the latest session that was saved in a folder into a new Lab, and describes it.
func (l *Lab) Resume(ctx context.Context, dir string) (summary string, err error) {
	saved := autosaves(l.Host, dir)
	if len(saved) == 0 {
		return "", errors.New("there is no session to resume; one is saved as soon as something is changed in the terminal")
	}
	data, err := l.Host.ReadFile(saved[0])
	if err == nil {
		err = l.restore(ctx, data)
	}
	if err != nil {
		return "", fmt.Errorf("cannot resume from %s: %w", saved[0], err)
	}
	return "Resumed: " + l.sessionSummary() + ".", nil
}

func (l *Lab) restore(ctx context.Context, data []byte) error {
	header, data, _ := bytes.Cut(data, []byte("\n"))
	size, err := strconv.Atoi(string(header))
	if err != nil || size < 0 || size > len(data) {
		return errors.New("the file is damaged")
	}
	if err := l.session.Decode("", data[:size]); err != nil {
		return err
	}
	for line := range bytes.Lines(data[size:]) {
		var command loggedCommand
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // the process died while writing it
		} else if err := json.Unmarshal(line, &command); err != nil {
			return fmt.Errorf("the file is damaged: %w", err)
		}
		if command.Source == "" {
			l.session.Record(session.Typed{Text: string(command.Text)})
			continue
		}
		src := &diag.Source{Name: command.Source, Text: string(command.Text), LinesBefore: command.LinesBefore}
		if err := l.Execute(ctx, &script.Entry{Source: src}, Console{}); err != nil {
			return err
		}
	}
	return nil
}
