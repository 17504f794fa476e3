package ipynb

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"irlab/internal/view"
)

// A Bundle is one output in the forms that a front end can choose from.
//
// A picture has no HTML, which exports would prefer and then sanitise. It has SVG, which they show,
// and PNG, which JupyterLab shows in a notebook that it does not trust. With our extension it shows
// the SVG there too, as an image, in which nothing can run.
type Bundle struct {
	Picture *struct{} `json:"application/vnd.irlab.picture+json,omitempty"` // calls up the extension
	PNG     string    `json:"image/png,omitempty"`                          // in base64
	SVG     string    `json:"image/svg+xml,omitempty"`
	HTML    string    `json:"text/html,omitempty"`
	Plain   string    `json:"text/plain,omitempty"`
}

// maxPlain is the most bytes of text in a bundle.
const maxPlain = 16 << 20

// Bundles renders a view as outputs: one for each picture, and one for each stretch between them.
func Bundles(v view.View) []Bundle {
	var bundles []Bundle
	for _, part := range view.Parts(v) {
		b := Bundle{Plain: strings.TrimSuffix(part.Text, "\n"), HTML: part.HTML}
		if more := len(b.Plain) - maxPlain; more > 0 {
			b.Plain = fmt.Sprintf("%s\n… and %d more bytes", strings.ToValidUTF8(b.Plain[:maxPlain], ""), more)
		}
		if part.Picture != nil {
			b.Picture = &struct{}{}
			b.SVG = part.Picture.SVG()
			b.PNG = base64.StdEncoding.EncodeToString(part.Picture.PNG())
		}
		if b != (Bundle{}) {
			bundles = append(bundles, b)
		}
	}
	return bundles
}

// storedBundle is a Bundle as a file has it.
type storedBundle struct {
	Picture *struct{} `json:"application/vnd.irlab.picture+json,omitempty"`
	PNG     string    `json:"image/png,omitempty"`
	SVG     Text      `json:"image/svg+xml,omitempty"`
	HTML    Text      `json:"text/html,omitempty"`
	Plain   Text      `json:"text/plain,omitempty"`
}

// storedOutput is an output as a file has it.
type storedOutput struct {
	Data     storedBundle `json:"data,omitzero"`
	Count    int          `json:"execution_count,omitempty"`
	Metadata *struct{}    `json:"metadata,omitempty"`
	Name     string       `json:"name,omitempty"`
	Kind     string       `json:"output_type"`
	Text     Text         `json:"text,omitempty"`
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
	data := storedBundle{b.Picture, b.PNG, Text(b.SVG), Text(b.HTML), Text(b.Plain)}
	out := storedOutput{Kind: "display_data", Data: data, Count: count, Metadata: &struct{}{}}
	if count > 0 {
		out.Kind = "execute_result"
	}
	c.addOutput(out)
}
