package session

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/base/list"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/session/internal/snapshot"
)

// A .session file is the line "irlab session VERSION" and then a gzip stream, whose checksum guards
// a snapshot of a savedSession. testdata has a sample of each version.
const (
	fileMagic   = "irlab session "
	fileVersion = 1
)

type savedSession struct {
	Module      *ir.Module
	Head        *Entry
	Undone      *list.List[*Entry]
	Checkpoints *list.List[checkpoint]
	Transcript  *list.List[Typed]
	Engine      string
}

type savedEntry struct {
	Text           string
	State          State
	Previous, Base *Entry
	Undo, Redo     ir.Change
}

// newCodec returns the codec of a file. It adds each entry that it reads to loaded.
func newCodec(loaded *[]*Entry) *snapshot.Codec {
	c := snapshot.NewCodec()
	snapshot.Adapt(c, func(e *Entry) savedEntry {
		return savedEntry{e.text, e.state, e.previous, e.base, e.undo, e.redo}
	}, func(e *Entry, r savedEntry) {
		*e = Entry{text: r.Text, state: r.State, previous: r.Previous, base: r.Base, undo: r.Undo, redo: r.Redo}
		*loaded = append(*loaded, e)
	})
	return c
}

// Encode returns the session as a .session file: the module, insert point, history, checkpoints and pass in progress.
func (s *Session) Encode() ([]byte, error) {
	m := s.mark
	data, err := snapshot.Encode(newCodec(nil), savedSession{s.Module(), m.head, m.undone, m.checkpoints, m.transcript, s.Engine})
	if err != nil {
		return nil, err
	}
	file := bytes.NewBufferString(fileMagic + strconv.Itoa(fileVersion) + "\n")
	zip, err := gzip.NewWriterLevel(file, gzip.BestSpeed)
	if err == nil {
		_, err = zip.Write(data)
		err = errors.Join(err, zip.Close())
	}
	return file.Bytes(), err
}

// IsNew reports whether nothing has been changed in the session.
func (s *Session) IsNew() bool { return s.mark.head.previous == nil && s.mark.undone == nil }

// Decode takes over the session of a .session file. If this one is not new, the file's history
// follows its own, after an entry with the given text, so that nothing is lost.
func (s *Session) Decode(text string, file []byte) error {
	payload, err := unpack(file)
	if err != nil {
		return err
	}
	saved, entries, err := decodePayload(payload)
	if err != nil {
		return fmt.Errorf("the file is damaged: %w", err)
	}
	s.adopt(text, saved, entries)
	return nil
}

// maxPayload is the size of the largest snapshot that is read.
const maxPayload = 2 * diag.MaxText

func unpack(file []byte) ([]byte, error) {
	header, packed, _ := bytes.Cut(file, []byte("\n"))
	digits, ok := strings.CutPrefix(string(header[:min(len(header), 64)]), fileMagic)
	version, err := strconv.Atoi(strings.TrimSpace(digits))
	if !ok || err != nil || version < 1 {
		return nil, errors.New("it is not an irlab session file, or its first line is damaged")
	}
	if version > fileVersion {
		return nil, fmt.Errorf("it has format version %d, from a newer irlab; this one reads up to version %d", version, fileVersion)
	}
	var payload []byte
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		payload, err = io.ReadAll(io.LimitReader(zip, maxPayload))
	}
	if err != nil {
		return nil, fmt.Errorf("the file is damaged: %w", err)
	}
	return payload, nil
}

// decodePayload returns a session with all its entries, the first of which is the root.
func decodePayload(payload []byte) (saved savedSession, entries []*Entry, err error) {
	if saved, err = snapshot.Decode[savedSession](newCodec(&entries), payload); err != nil {
		return saved, nil, err
	}
	roots := 0
	for i, e := range entries {
		if e.base == nil {
			roots++
			entries[0], entries[i] = e, entries[0]
		}
	}
	if roots != 1 || saved.Head == nil {
		return saved, nil, errors.New("its history is not whole")
	}
	defer func() {
		if recover() != nil {
			err = errors.New("its module is not whole")
		}
	}()
	for f := range saved.Module.Funcs() {
		asm.Func(f)
	}
	return saved, entries, nil
}

// adopt hangs a file's history from the head, so that marks from before stay valid.
func (s *Session) adopt(text string, saved savedSession, entries []*Entry) {
	root := entries[0]
	root.base, root.depth, root.undo = s.mark.head, s.mark.head.depth+1, ir.Change{ir.ReplaceModule{Module: s.Module()}}
	for _, e := range entries {
		var path []*Entry
		for ; e.depth == 0; e = e.base {
			path = append(path, e)
		}
		for i, below := range path {
			below.depth = e.depth + len(path) - i
		}
	}
	mark := Mark{saved.Head, saved.Undone, saved.Checkpoints, saved.Transcript}
	if !s.IsNew() {
		first := saved.Head
		for first.previous != nil {
			first = first.previous
		}
		first.previous, first.text = s.mark.head, text
		mark.checkpoints, mark.transcript = saved.Checkpoints.Then(s.mark.checkpoints), s.mark.transcript
	}
	s.journal.Apply(ir.ReplaceModule{Module: saved.Module})
	s.journal.Commit()
	s.mark, s.State, s.Engine = mark, saved.Head.state, saved.Engine
}
