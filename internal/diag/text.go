package diag

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewSource turns the bytes of a file into a Source. A byte-order mark selects UTF-8 or UTF-16
// and is dropped, and CRLF, or CR throughout, becomes \n.
func NewSource(name string, data []byte) (*Source, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, Errorf(Pos{}, "%s is not text: %v", name, err)
	}
	lineEnd := "\r\n"
	if bytes.IndexByte(data, '\n') < 0 {
		lineEnd = "\r"
	}
	return &Source{Name: name, Text: strings.ReplaceAll(string(data), lineEnd, "\n")}, nil
}

// Decoded is r with the decoding of NewSource, for text that is used as it comes.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// MaxText is the size in bytes of the largest text that is read.
const MaxText = 512 << 20

// Read turns all that r holds into a Source.
func Read(name string, r io.Reader) (*Source, error) {
	var data bytes.Buffer
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Size() > MaxText {
			return nil, tooLarge(name)
		} else if err == nil {
			data.Grow(int(info.Size()) + bytes.MinRead)
		}
	}
	if _, err := data.ReadFrom(io.LimitReader(r, MaxText+1)); err != nil {
		return nil, unreadable(name, err)
	}
	if data.Len() > MaxText {
		return nil, tooLarge(name)
	}
	return NewSource(name, data.Bytes())
}

// ReadFile turns a file into a Source.
func ReadFile(path string) (*Source, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err == nil && info.Mode()&fs.ModeDevice != 0 && path != os.DevNull {
		return nil, Errorf(Pos{}, "%s is a device, not a file", path)
	}
	return Read(path, f)
}

func tooLarge(name string) error {
	return Errorf(Pos{}, "%s is larger than the limit of %d MiB", name, MaxText>>20)
}

func unreadable(name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return Errorf(Pos{}, "cannot read %s: %v", name, err)
}
