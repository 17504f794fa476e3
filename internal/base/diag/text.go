package diag

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewSource turns the bytes of a file into a Source. A byte-order mark selects UTF-8 or UTF-16
// and is dropped, and CRLF, or CR throughout, becomes \n.
func NewSource(name string, data []byte) (*Source, error) {
	return decode(name, bytes.NewReader(data), len(data))
}

// decode makes no copy of the text but the one that it keeps; size is a guess at its length.
func decode(name string, r io.Reader, size int) (*Source, error) {
	var b strings.Builder
	b.Grow(size)
	chunk := make([]byte, min(max(size, 512), 64<<10))
	if _, err := io.CopyBuffer(&b, io.LimitReader(Decoded(r), MaxText+1), chunk); err != nil {
		return nil, unreadable(name, err)
	}
	if b.Len() > MaxText {
		return nil, tooLarge(name)
	}
	lineEnd := "\r\n"
	if !strings.Contains(b.String(), "\n") {
		lineEnd = "\r"
	}
	return &Source{Name: name, Text: strings.ReplaceAll(b.String(), lineEnd, "\n")}, nil
}

// Decoded is r with the decoding of NewSource, for text that is used as it comes.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// MaxText is the size in bytes of the largest text that is read.
const MaxText = 512 << 20

// Read turns all that r holds into a Source.
func Read(name string, r io.Reader) (*Source, error) {
	size := 0
	if f, ok := r.(fs.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > MaxText {
			return nil, tooLarge(name)
		} else if err == nil {
			size = int(info.Size())
		}
	}
	return decode(name, r, size)
}

// ErrTooLarge says that a file is past [MaxText].
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxText>>20)

func tooLarge(name string) error {
	return Errorf(Pos{}, "%s is %v", name, ErrTooLarge)
}

func unreadable(name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return Errorf(Pos{}, "cannot read %s: %v", name, err)
}
