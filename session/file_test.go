package session

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"irlab/internal/ir/asm"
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
		{bytes.Replace(good, []byte("session 1"), []byte("session 2"), 1), "version 2, from a newer irlab"},
		{good[:len(good)/2], "damaged"},
		{good[:len(good)-1], "damaged"},
		{flipped, "damaged"},
		{nil, "not an irlab session"},
		{[]byte("define void @f() {\n"), "not an irlab session"},
	} {
		s := New()
		if err := s.Decode("open", c.file); err == nil || !strings.Contains(err.Error(), c.want) || s.Mark() != (Mark{head: s.Head()}) {
			t.Errorf("got %v, want an error with %q and no change", err, c.want)
		}
	}
}

// The checksum stops a damaged file early, so this changes what is inside it.
func FuzzPayload(f *testing.F) {
	payload, err := unpack(sample(f))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(uint16(0), payload[:1])
	f.Add(uint16(len(payload)/2), []byte{0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		changed := bytes.Clone(payload)
		copy(changed[int(at)%len(changed):], patch)
		saved, entries, err := decodePayload(changed)
		if err != nil {
			return
		}
		s := New()
		s.adopt("open", saved, entries)
		for f := range s.Module().Funcs() {
			if asm.Func(f) == "" {
				t.Error("a function has no text")
			}
		}
	})
}
