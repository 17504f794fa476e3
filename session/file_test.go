package session

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"testing"

	"irlab/internal/ir/asm"
	"irlab/session/internal/snapshot"
)

func sample(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/v1.session")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestBadFilesAreRefusedByName(t *testing.T) {
	good := sample(t)
	flipped := bytes.Clone(good)
	flipped[len(flipped)/2] ^= 1
	for _, c := range []struct {
		file []byte
		want string
	}{
		{bytes.Replace(good, []byte("session 1"), []byte("session 3"), 1), "version 3, from a newer irlab"},
		{good[:len(good)/2], "damaged"},
		{good[:len(good)-1], "damaged"},
		{flipped, "damaged"},
		{nil, "not an irlab session"},
		{[]byte("define void @f() {\n"), "not an irlab session"},
	} {
		s := New()
		if err := s.Decode("open", c.file); err == nil || !strings.Contains(err.Error(), c.want) || s.Mark() != (Mark{lasting: lasting{head: s.Head()}}) {
			t.Errorf("got %v, want an error with %q and no change", err, c.want)
		}
	}
}

// The checksum stops a damaged file early, so this changes what is inside it.
func FuzzPayload(f *testing.F) {
	s := New()
	if err := s.Decode("", sample(f)); err != nil {
		f.Fatal(err)
	}
	upgraded, err := s.Encode()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(false, uint16(0), []byte{1})
	f.Add(true, uint16(900), []byte{0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, isNew bool, at uint16, patch []byte) {
		file := sample(t)
		if isNew {
			file = upgraded
		}
		version, changed, err := unpack(file, maxPayload)
		if err != nil {
			t.Fatal(err)
		}
		copy(changed[int(at)%len(changed):], patch)
		saved, err := decodePayload(version, changed, 1<<26)
		if err != nil {
			return
		}
		s := New()
		s.adopt("open", saved)
		for f := range s.Module().Funcs() {
			if asm.Func(f) == "" {
				t.Error("a function has no text")
			}
		}
	})
}

func packed(t *testing.T, payload []byte) []byte {
	t.Helper()
	file := bytes.NewBufferString("irlab session 2\n")
	zip := gzip.NewWriter(file)
	_, err := zip.Write(payload)
	if err := errors.Join(err, zip.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestOpeningIsBounded(t *testing.T) {
	file := packed(t, make([]byte, 1<<20))
	if _, _, err := unpack(file, 1<<19); err == nil || !strings.Contains(err.Error(), "unpacks to 1.0 MiB") {
		t.Errorf("a file past the limit gave %v", err)
	}
	binary.LittleEndian.PutUint32(file[len(file)-4:], 100)
	if _, _, err := unpack(file, 1<<19); err == nil || !strings.Contains(err.Error(), "more than it says") {
		t.Errorf("a file that understates its size gave %v", err)
	}
	version, payload, err := unpack(sample(t), maxPayload)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := decodePayload(version, payload, uint64(len(payload))); !errors.Is(err, snapshot.ErrTooLarge) {
		t.Errorf("objects past the limit gave %v", err)
	}
}
