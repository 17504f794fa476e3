package diag

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewSource turns the bytes of a file into a Source. A byte-order mark selects UTF-8 or UTF-16
// and is dropped, and CRLF becomes \n.
func NewSource(name string, data []byte) (*Source, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, Errorf(Pos{}, "%s is not text: %v", name, err)
	}
	return &Source{Name: name, Text: strings.ReplaceAll(string(data), "\r\n", "\n")}, nil
}
