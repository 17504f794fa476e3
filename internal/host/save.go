package host

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Save writes a file that the user asked for, whole or not at all, and never destroys a person's
// text. Unless the old contents are just as irlab saved them, they are kept beside the file, and
// Save returns the path of that backup.
func (h Host) Save(path string, write func(io.Writer) error) (backup string, err error) {
	if err := h.MayWrite(); err != nil {
		return "", err
	}
	info, err := h.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return "", h.Files().Replace(path, write) // a device or pipe holds nothing to lose
	}
	var old []byte // the digest of a person's text
	if err == nil && info.Size() > 0 {
		old, err = h.digest(path)
		if err != nil {
			return "", err
		}
		if h.hasSaved(path, old) {
			old = nil
		}
	}

	contents := sha256.New()
	err = h.Files().Replace(path, func(w io.Writer) error {
		err := write(io.MultiWriter(w, contents))
		if err == nil && old != nil && !bytes.Equal(old, contents.Sum(nil)) {
			backup, err = h.backUp(path, info.Mode().Perm(), old)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	// A person's text that was written again, byte for byte, is still theirs.
	if old == nil || backup != "" {
		h.noteSaved(path, contents.Sum(nil))
	}
	return backup, nil
}

// BackupNote tells the user of a backup that Save made of the file that they called name.
func BackupNote(name, backup string) string {
	return fmt.Sprintf("%s held text that irlab did not save there, which is kept as %s", name, filepath.Join(filepath.Dir(name), filepath.Base(backup)))
}

func (h Host) digest(path string) ([]byte, error) {
	f, err := h.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return sum.Sum(nil), err
}

// backUp copies a file to NAME.bak, or NAME.2.bak and so on, since an earlier backup is a person's text too.
func (h Host) backUp(path string, perm fs.FileMode, digest []byte) (string, error) {
	for n := 1; ; n++ {
		backup := path + ".bak"
		if n > 1 {
			backup = fmt.Sprintf("%s.%d.bak", path, n)
		}
		err := h.copyToNew(backup, path, perm)
		if !errors.Is(err, fs.ErrExist) {
			return backup, err
		}
		if !h.IsFile(backup) || h.SameFile(backup, path) {
			continue
		}
		if kept, _ := h.digest(backup); bytes.Equal(kept, digest) {
			return backup, nil
		}
	}
}

func (h Host) copyToNew(to, from string, perm fs.FileMode) error {
	source, err := h.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	copied, err := h.Files().OpenFile(to, WriteOnly|Create|Exclusive, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	err = errors.Join(err, copied.Close())
	if err != nil {
		_ = h.Files().Remove(to) // half a backup would mislead
	}
	return err
}

// The ledger tells irlab's files from people's. It has a fingerprint of the path and contents of
// each recent save. It is kept outside the files, so that they hold exactly what was asked for.
// Losing an entry does no harm: it costs a backup that was not needed.
const (
	ledgerName    = "saved"
	ledgerEntries = 4000
)

// savedHere has this process's entries, for when there is no folder to keep the ledger in.
var savedHere sync.Map

func fingerprint(path string, digest []byte) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(append([]byte(path), digest...)))
}

func (h Host) ledger() (path string, entries []string) {
	dir, err := h.StateDir()
	if err != nil {
		return "", nil
	}
	path = filepath.Join(dir, ledgerName)
	text, _ := h.ReadFile(path) // none yet
	return path, strings.Fields(string(text))
}

func (h Host) hasSaved(path string, digest []byte) bool {
	entry := fingerprint(path, digest)
	if _, ok := savedHere.Load(entry); ok {
		return true
	}
	_, entries := h.ledger()
	return slices.Contains(entries, entry)
}

func (h Host) noteSaved(path string, digest []byte) {
	entry := fingerprint(path, digest)
	savedHere.Store(entry, true)
	ledger, entries := h.ledger()
	if ledger == "" || slices.Contains(entries, entry) {
		return
	}
	if len(entries) >= 2*ledgerEntries {
		_ = h.WriteFile(ledger, []byte(strings.Join(entries[ledgerEntries:], "\n")+"\n"))
	}
	// One short write at the end is safe beside other irlabs that do the same.
	if f, err := h.Files().OpenFile(ledger, WriteOnly|Create|Append, 0o600); err == nil {
		_, _ = io.WriteString(f, entry+"\n")
		_ = f.Close()
	}
}
