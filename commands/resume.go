package commands

import (
	"bytes"
	"cmp"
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
	"irlab/internal/ir/words"
	"irlab/internal/view"
	"irlab/session"
)

// An ending is what became of the terminal that saved a session. --resume prefers them in this order.
type ending int

const (
	endedBadly ending = iota
	endedWell
	stillOpen
)

func (e ending) String() string { return [...]string{"cut short", "closed", "still open"}[e] }

// A keptSession is the file of an Autosave.
type keptSession struct {
	path    string
	changed time.Time
	ending  ending
}

// keptSessions returns the sessions in a folder, in the order in which --resume numbers them.
func keptSessions(h host.Host, dir string) []keptSession {
	entries, _ := h.Files().ReadDir(dir) // no folder, no sessions
	var kept []keptSession
	for _, e := range entries {
		info, err := e.Info()
		if err != nil || !strings.HasSuffix(e.Name(), autosaveExtension) {
			continue
		}
		k := keptSession{filepath.Join(dir, e.Name()), info.ModTime(), endedWell}
		switch lock := k.path + lockExtension; {
		case h.IsLocked(lock):
			k.ending = stillOpen
		case h.IsFile(lock):
			k.ending = endedBadly
		}
		kept = append(kept, k)
	}
	slices.SortFunc(kept, func(a, b keptSession) int {
		return cmp.Or(cmp.Compare(a.ending, b.ending), b.changed.Compare(a.changed))
	})
	return kept
}

// removeOldSessions keeps the latest few that were closed, those of the last day, and all the others.
func removeOldSessions(h host.Host, dir string) {
	const keptClosed = 5
	closed := slices.DeleteFunc(keptSessions(h, dir), func(k keptSession) bool { return k.ending != endedWell })
	for _, old := range closed[min(len(closed), keptClosed):] {
		if h.Now().Sub(old.changed) > 24*time.Hour && !hasLoggedCommands(h, old.path) {
			_ = h.Files().Remove(old.path) // it is tried again next time
		}
	}
}

// hasLoggedCommands reports whether a file was left by a process that did not get to close it. The
// first release had no lock files, so that is how one of its sessions is known to have ended badly.
func hasLoggedCommands(h host.Host, path string) bool {
	data, err := h.ReadFile(path)
	if err != nil {
		return false
	}
	_, log, err := splitAutosave(data)
	return err == nil && len(log) > 0
}

// ListSessions describes the sessions that are saved in a folder.
func ListSessions(h host.Host, dir string) (view.View, error) {
	kept := keptSessions(h, dir)
	if len(kept) == 0 {
		return nil, errNoSession
	}
	table := view.Table{Header: []string{"number", "last changed", "state", "holds"}}
	for i, k := range kept {
		table.Rows = append(table.Rows, []string{strconv.Itoa(i + 1), k.changed.Format("2006-01-02 15:04"), k.ending.String(), k.contents(h)})
	}
	return view.Group{table, view.Textf(view.Note, "`irlab --resume=NUMBER` goes on with one")}, nil
}

// contents says enough of a session to recognise it: its first and last commands.
func (k keptSession) contents(h host.Host) string {
	data, err := h.ReadFile(k.path)
	if err != nil {
		return host.Cause(err).Error()
	}
	snapshot, log, err := splitAutosave(data)
	s := session.New()
	if err == nil {
		err = s.Decode("", snapshot)
	}
	if err != nil {
		return err.Error()
	}
	var texts []string
	for _, typed := range s.Transcript() {
		texts = append(texts, typed.Text)
	}
	for _, command := range readLog(log) {
		texts = append(texts, string(command.Text))
	}
	brief := func(text string) string { return view.Shorten(firstLine(strings.TrimSpace(text)), 30) }
	switch len(texts) {
	case 0:
		return "no commands"
	case 1:
		return brief(texts[0])
	}
	return fmt.Sprintf("%d commands, from `%s` to `%s`", len(texts), brief(texts[0]), brief(texts[len(texts)-1]))
}

var errNoSession = errors.New("there is no session to resume; one is saved as soon as something is changed in the terminal")

// Resume brings a session that was saved in a folder into a new Lab, and describes it. With the
// number 0 that is the latest to have been cut short or, failing that, to have been closed.
func (l *Lab) Resume(ctx context.Context, dir string, number int) (summary string, err error) {
	kept := keptSessions(l.Host, dir)
	switch {
	case len(kept) == 0:
		return "", errNoSession
	case number > len(kept):
		return "", fmt.Errorf("there is no session %d; `irlab --resume=list` shows the %d that there are", number, len(kept))
	case number == 0 && kept[0].ending == stillOpen:
		return "", errors.New("every saved session is still open in another terminal; `irlab --resume=1` makes a copy of the latest")
	}
	chosen := kept[max(number-1, 0)]
	data, err := l.Host.ReadFile(chosen.path)
	warning := ""
	if err == nil {
		warning, err = l.restore(ctx, data)
	}
	if err != nil {
		return "", fmt.Errorf("cannot resume from %s: %w\n`irlab --resume=list` shows the other sessions", chosen.path, err)
	}

	summary = "Resumed: " + l.sessionSummary() + "." + warning
	switch chosen.ending {
	case endedBadly:
		summary = "This session was cut short.\n" + summary
		if warning == "" {
			l.resumed = chosen.path
		}
	case stillOpen:
		summary += " This is a copy, since that session is still open."
	}
	if len(kept) > 1 {
		summary += fmt.Sprintf("\n`irlab --resume=list` shows %s", words.Count(len(kept)-1, "other session"))
		cutShort := slices.DeleteFunc(kept, func(k keptSession) bool { return k.ending != endedBadly || k.path == chosen.path })
		if len(cutShort) > 0 {
			summary += fmt.Sprintf(", with %d cut short", len(cutShort))
		}
		summary += "."
	}
	return summary, nil
}

func splitAutosave(data []byte) (snapshot, log []byte, err error) {
	header, data, _ := bytes.Cut(data, []byte("\n"))
	size, err := strconv.Atoi(string(header))
	if err != nil || size < 0 || size > len(data) {
		return nil, nil, errors.New("the file is damaged")
	}
	return data[:size], data[size:], nil
}

// readLog returns the commands of a log, as far as a line that the process died while writing.
func readLog(log []byte) []loggedCommand {
	var commands []loggedCommand
	for line := range bytes.Lines(log) {
		var command loggedCommand
		if json.Unmarshal(line, &command) != nil {
			break
		}
		commands = append(commands, command)
	}
	return commands
}

// restore reads the file of an Autosave. If a command of its log no longer works, what came before
// is kept, and the warning says what is missing.
func (l *Lab) restore(ctx context.Context, data []byte) (warning string, err error) {
	snapshot, log, err := splitAutosave(data)
	if err != nil {
		return "", err
	}
	if err := l.session.Decode("", snapshot); err != nil {
		return "", err
	}
	commands := readLog(log)
	for i, command := range commands {
		if command.Source == "" {
			l.session.Record(session.Typed{Text: string(command.Text), Failed: command.Failed, Fault: command.Fault, OfRun: command.OfRun})
			continue
		}
		src := &diag.Source{Name: command.Source, Text: string(command.Text), LinesBefore: command.LinesBefore}
		err := l.Execute(ctx, &script.Entry{Source: src}, Console{})
		if err == nil {
			continue
		}
		warning = fmt.Sprintf("\nThese last commands could not be repeated (%v):\n", firstLine(err.Error()))
		for _, lost := range commands[i:] {
			warning += "  " + strings.TrimSpace(string(lost.Text)) + "\n"
		}
		return warning, ctx.Err()
	}
	if len(commands) < bytes.Count(log, []byte("\n")) {
		warning = " The end of its file is damaged, so the last commands are missing."
	}
	return warning, nil
}
