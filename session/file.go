package session

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"irlab/internal/host"
	"irlab/internal/ir"
	"irlab/internal/ir/asm"
	"irlab/session/internal/snapshot"
)

// A .session file is the line "irlab session VERSION" and then a gzip stream, whose checksum guards
// the records of format1.go or format2.go. testdata has samples of each version.
const (
	fileMagic   = "irlab session "
	fileVersion = 2
)

// A savedSession is what a file holds.
type savedSession struct {
	module *ir.Module
	mark   Mark
}

// Encode returns the session as a .session file: the module, insert point, history, checkpoints,
// breakpoints and pass in progress.
func (s *Session) Encode() ([]byte, error) {
	saved := savedSession{s.Module(), s.Mark()}
	for _, e := range saved.mark.entries() {
		s.wordAll(e)
	}
	payload, err := snapshot.Encode(format2(), saved)
	if err != nil {
		return nil, err
	}
	if len(payload) > maxPayload {
		return nil, fmt.Errorf("with its history the session takes more than %s; `save FILE.ll` keeps the module", humanize.IBytes(maxPayload))
	}
	file := bytes.NewBufferString(fileMagic + strconv.Itoa(fileVersion) + "\n")
	zip, err := gzip.NewWriterLevel(file, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	_, err = zip.Write(payload)
	err = errors.Join(err, zip.Close())
	return file.Bytes(), err
}

// entries returns all the entries that a mark leads to. Of those in force, the newer come first.
func (m Mark) entries() []*Entry {
	var entries []*Entry
	seen := map[*Entry]bool{nil: true}
	add := func(e *Entry) {
		for ; !seen[e]; e = e.previous {
			seen[e] = true
			entries = append(entries, e)
		}
	}
	add(m.head)
	for e := range m.undone.All() {
		add(e)
	}
	for c := range m.checkpoints.All() {
		add(c.Entry)
	}
	for i := 0; i < len(entries); i++ {
		e := entries[i]
		add(e.base)
		add(e.state.BeforePass)
		add(e.state.beforeEdit)
	}
	return entries
}

// IsNew reports whether nothing has been changed in the session.
func (s *Session) IsNew() bool { return s.mark.head.previous == nil && s.mark.undone == nil }

// Decode takes over the session of a .session file. If this one is not new, the file's history
// follows its own, after an entry with the given text, so that nothing is lost.
func (s *Session) Decode(text string, file []byte) error {
	memory := memoryForOpening()
	version, payload, err := unpack(file, min(maxPayload, memory/4))
	if err != nil {
		return err
	}
	saved, err := decodePayload(version, payload, memory-uint64(len(payload)))
	if errors.Is(err, snapshot.ErrTooLarge) {
		return fmt.Errorf("it needs more than the %s of memory that opening a session may take here", humanize.IBytes(memory))
	}
	if err != nil {
		return fmt.Errorf("the file is damaged: %w", err)
	}
	s.adopt(text, saved)
	return nil
}

// maxPayload is the most that a file may unpack to.
const maxPayload = 1 << 30

// memoryForOpening returns how much the contents of a file may take.
func memoryForOpening() uint64 {
	const most = 8 << 30
	left, limited := host.AddressSpace()
	if !limited {
		return most
	}
	return min(left/2, most) // the other half is for garbage, and for what is then done with the session
}

// unpack returns the records of a file, unless they take more than limit bytes.
func unpack(file []byte, limit uint64) (version int, payload []byte, err error) {
	header, packed, _ := bytes.Cut(file, []byte("\n"))
	digits, ok := strings.CutPrefix(string(header[:min(len(header), 64)]), fileMagic)
	version, err = strconv.Atoi(strings.TrimSpace(digits))
	if !ok || err != nil || version < 1 {
		return 0, nil, errors.New("it is not an irlab session file, or its first line is damaged")
	}
	if version > fileVersion {
		return 0, nil, fmt.Errorf("it has format version %d, from a newer irlab; this one reads up to version %d", version, fileVersion)
	}
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return 0, nil, fmt.Errorf("the file is damaged: %w", err)
	}

	// A gzip stream ends with its unpacked size (RFC 1952), so one that is too large need not be read.
	size := uint64(binary.LittleEndian.Uint32(packed[len(packed)-4:]))
	const greatestRatio = 1032 // of deflate
	if size > greatestRatio*uint64(len(packed)) {
		return 0, nil, errors.New("the file is damaged: its end is missing")
	}
	if size > limit {
		return 0, nil, fmt.Errorf("unless it is damaged, it unpacks to %s, and the most that can be opened here is %s", humanize.IBytes(size), humanize.IBytes(limit))
	}
	payload = make([]byte, size)
	if _, err := io.ReadFull(zip, payload); err != nil {
		return 0, nil, fmt.Errorf("the file is damaged: %w", err)
	}
	// Reading past the end is what has the checksum compared.
	extra, err := io.ReadAll(io.LimitReader(zip, 1))
	if err != nil {
		return 0, nil, fmt.Errorf("the file is damaged: %w", err)
	}
	if len(extra) > 0 {
		return 0, nil, errors.New("the file is damaged: it unpacks to more than it says")
	}
	return version, payload, nil
}

// decodePayload reads the records of a file, and sees that they fit together.
func decodePayload(version int, payload []byte, memory uint64) (saved savedSession, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("its records do not fit together")
		}
	}()
	if version == 1 {
		saved, err = decodeFormat1(payload, memory)
	} else {
		saved, err = snapshot.Decode[savedSession](format2(), payload, memory)
	}
	if err != nil {
		return saved, err
	}
	roots := 0
	for _, e := range saved.mark.entries() {
		if e.base == nil {
			roots++
		}
	}
	if roots != 1 || saved.mark.head == nil {
		return saved, errors.New("its history is not whole")
	}
	for f := range saved.module.Funcs() {
		asm.Func(f)
	}
	return saved, nil
}

// adopt hangs a file's history from the head, so that marks from before stay valid.
func (s *Session) adopt(text string, saved savedSession) {
	mark := saved.mark
	entries := mark.entries()
	root := mark.head
	for root.base != nil {
		root = root.base
	}
	root.base = s.mark.head
	root.depth = s.mark.head.depth + 1
	root.undo = ir.Change{ir.ReplaceModule{Module: s.Module()}}
	for _, e := range entries {
		e.findDepth()
	}
	if !s.IsNew() {
		first := mark.head
		for first.previous != nil {
			first = first.previous
		}
		first.previous = s.mark.head
		first.text = text
		mark.checkpoints = mark.checkpoints.Then(s.mark.checkpoints)
		mark.transcript = s.mark.transcript
	}

	// The session's own breakpoints stay, for when undo brings their module back, and get new numbers.
	own := s.mark.breakpoints
	s.journal.Apply(ir.ReplaceModule{Module: saved.module})
	s.journal.Commit()
	s.mark = mark
	s.State = mark.head.state
	s.Engine = mark.engine
	for b := range own.All() {
		kept := *b
		s.AddBreakpoint(&kept)
	}
}

// findDepth gives a depth to an entry that was read from a file, and to those on the way to it.
func (e *Entry) findDepth() {
	var path []*Entry
	for ; e.depth == 0; e = e.base {
		path = append(path, e)
	}
	for i, below := range path {
		below.depth = e.depth + len(path) - i
	}
}
