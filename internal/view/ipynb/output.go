package ipynb

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"irlab/internal/view"
)

// A Bundle is one result in the forms that a front end can choose from.
type Bundle struct {
	HTML  string `json:"text/html,omitempty"`
	Plain string `json:"text/plain,omitempty"`
}

// maxPlain is the most bytes of text in a bundle.
const maxPlain = 16 << 20

// NewBundle renders a view. One that shows nothing gives the zero Bundle.
func NewBundle(v view.View) Bundle {
	b := Bundle{Plain: strings.TrimSuffix(view.String(v), "\n")}
	if more := len(b.Plain) - maxPlain; more > 0 {
		b.Plain = fmt.Sprintf("%s\n… and %d more bytes", strings.ToValidUTF8(b.Plain[:maxPlain], ""), more)
	}
	if !isPlain(v) {
		b.HTML = view.HTML(v)
	}
	return b
}

// isPlain reports whether HTML would add nothing to v.
func isPlain(v view.View) bool {
	switch v := v.(type) {
	case nil, view.Raw:
		return true
	case view.Text:
		return v.Tone == view.Plain || v.Tone == view.Note
	case view.Group:
		for _, member := range v {
			if !isPlain(member) {
				return false
			}
		}
		return true
	}
	return false
}

// storedOutput is an output as a file has it.
type storedOutput struct {
	Data     map[string]Text `json:"data,omitempty"`
	Count    int             `json:"execution_count,omitempty"`
	Metadata *struct{}       `json:"metadata,omitempty"`
	Name     string          `json:"name,omitempty"`
	Kind     string          `json:"output_type"`
	Text     Text            `json:"text,omitempty"`
}

func (c *Cell) addOutput(out storedOutput) {
	raw, _ := marshal(out, "") // strings and numbers cannot fail
	c.Outputs = append(c.Outputs, raw)
}

// SetCount gives a code cell the number of its prompt.
func (c *Cell) SetCount(count int) { c.Count = json.RawMessage(strconv.Itoa(count)) }

// AddStream appends what a program wrote to "stdout" or "stderr".
func (c *Cell) AddStream(name, text string) {
	c.addOutput(storedOutput{Kind: "stream", Name: name, Text: Text(text)})
}

// AddResult appends a result. The cell's last one has the number of its prompt, and others have 0.
func (c *Cell) AddResult(b Bundle, count int) {
	out := storedOutput{Kind: "display_data", Data: map[string]Text{"text/plain": Text(b.Plain)}, Count: count, Metadata: &struct{}{}}
	if b.HTML != "" {
		out.Data["text/html"] = Text(b.HTML)
	}
	if count > 0 {
		out.Kind = "execute_result"
	}
	c.addOutput(out)
}
