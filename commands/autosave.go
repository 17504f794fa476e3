package commands

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"irlab/internal/base/script"
	"irlab/internal/host"
	"irlab/session"
)

// An Autosave keeps a session on disk as it changes, so that a killed process loses no finished command.
//
// Its file is a line with the length of a .session file, that file, and a line of JSON for each
// later command. So a command costs one short write, however large the module. One that depends on
// anything outside the session could not be repeated, and starts the file afresh, as leaving does.
//
// Beside it is a lock file, which the process holds while it lives and removes when it leaves.
// That is how resume.go tells a live session, one that ended well, and one that did not.
type Autosave struct {
	lab     *Lab
	path    string
	lock    io.Closer // nil until the first change
	log     host.File // nil while the file is missing or behind
	logged  int       // commands since the snapshot
	size    int       // of the snapshot
	failing bool

	mark    session.Mark
	outside int
}

// A loggedCommand is a command to repeat or, if Source is "", only to add to the transcript.
type loggedCommand struct {
	Text        []byte `json:"Text"` // not a string, since JSON would mend invalid UTF-8
	Source      string `json:"Source"`
	LinesBefore int    `json:"LinesBefore"`
	// The rest is for the transcript; see session.Typed.
	Failed bool   `json:"Failed,omitempty"`
	Fault  string `json:"Fault,omitempty"`
	OfRun  bool   `json:"OfRun,omitempty"`
}

const (
	autosaveExtension = ".autosave"
	lockExtension     = ".lock"
	// smallSnapshot is the size up to which writing a snapshot is too quick to be noticed.
	smallSnapshot = 256 << 10
)

// NewAutosave saves the Lab's session in a folder from its next change on.
func (l *Lab) NewAutosave(dir string) *Autosave {
	name := fmt.Sprintf("%s-%d%s", l.Host.Now().Format("20060102-150405.000000"), host.Pid(), autosaveExtension)
	return &Autosave{lab: l, path: filepath.Join(dir, name), mark: l.session.Mark(), outside: l.outside}
}

// Record saves what an entry has just done. After a failure it tries again with each entry, but reports only the first.
func (a *Autosave) Record(e *script.Entry) error {
	now := a.lab.session.Mark()
	changed := !now.SameState(a.mark)
	typed := now.TypedSince(a.mark)
	var err error
	switch {
	case a.failing, changed && (a.log == nil || !a.isRepeatable(e)):
		err = a.snapshot()
	case changed:
		err = a.append(loggedCommand{Text: []byte(e.Source.Text), Source: e.Source.Name, LinesBefore: e.Source.LinesBefore})
	case a.log != nil:
		for _, t := range typed {
			err = errors.Join(err, a.append(loggedCommand{Text: []byte(t.Text), Failed: t.Failed, Fault: t.Fault, OfRun: t.OfRun}))
		}
	}
	a.mark = now
	a.outside = a.lab.outside
	wasFailing := a.failing
	a.failing = err != nil
	if wasFailing {
		return nil
	}
	return err
}

// isRepeatable reports whether an entry that has just changed the session can be saved as its text.
func (a *Autosave) isRepeatable(e *script.Entry) bool {
	switch {
	case a.lab.outside != a.outside:
		return false
	case commandName(e) == "break":
		return false // what it names depends on where the debug run stands
	case slices.Contains([]string{"pass", "step", "back"}, commandName(e)):
		// A later release may have another pass by this name, so where it is cheap its edits are saved.
		return a.size > smallSnapshot
	}
	return true
}

func (a *Autosave) append(command loggedCommand) error {
	a.logged++
	return json.NewEncoder(a.log).Encode(command)
}

func (a *Autosave) snapshot() (err error) {
	h := a.lab.Host
	if a.log != nil {
		_ = a.log.Close() // all that it was given is about to be written again
		a.log = nil
	}
	isFirst := a.lock == nil
	if isFirst {
		a.lock, err = h.Lock(a.path + lockExtension)
		if err != nil {
			return err
		}
	}
	data, err := a.lab.session.Encode()
	if err != nil {
		return err
	}
	if err := h.WriteFile(a.path, append(fmt.Appendln(nil, len(data)), data...)); err != nil {
		return err
	}
	a.logged = 0
	a.size = len(data)
	a.settleResumed()
	if isFirst {
		removeOldSessions(h, filepath.Dir(a.path))
	}
	a.log, err = h.Files().OpenFile(a.path, host.WriteOnly|host.Append, 0)
	return err
}

// settleResumed records that the session which this one goes on from has been dealt with.
func (a *Autosave) settleResumed() {
	if a.lab.resumed != "" {
		_ = a.lab.Host.Files().Remove(a.lab.resumed + lockExtension) // at worst it is offered once more
		a.lab.resumed = ""
	}
}

// Close leaves a file with no commands to repeat, which any later irlab reads exactly, and marks the session as having ended well.
func (a *Autosave) Close() (err error) {
	if a.logged > 0 || a.failing || a.lab.resumed != "" {
		err = a.snapshot()
	}
	if a.log != nil {
		err = errors.Join(err, a.log.Close())
	}
	if a.lock == nil {
		return err
	}
	if err == nil {
		err = a.lab.Host.Files().Remove(a.path + lockExtension)
	}
	return errors.Join(err, a.lock.Close())
}
