package kernel

import (
	"context"
	"encoding/json"
	"strings"
)

// endOfInput is what Jupyter's console sends for Ctrl-D. A notebook has no such key, so a line
// that reads ^D means the same.
const endOfInput = "\x04"

// input is a program's stdin: it asks the client for a line whenever it has run out.
type input struct {
	ctx    context.Context
	k      *Kernel
	parent *request
	out    *output
	line   strings.Reader
	ended  bool
}

type inputRequest struct {
	Prompt   string `json:"prompt"`
	Password bool   `json:"password"`
}

func (in *input) Read(p []byte) (int, error) {
	if in.line.Len() == 0 && !in.ended && len(p) > 0 {
		line, err := in.ask()
		if err != nil {
			return 0, err
		}
		in.ended = line == endOfInput || line == "^D"
		if !in.ended {
			in.line.Reset(line + "\n")
		}
	}
	return in.line.Read(p)
}

func (in *input) ask() (string, error) {
	in.out.flush() // the program's own prompt comes first
	question := send(in.k, Stdin, in.parent, "input_request", inputRequest{})
	for {
		r := in.k.stdin.take(in.ctx)
		if r == nil {
			return "", in.ctx.Err()
		}
		// A late answer to a question that was interrupted is not an answer to this one.
		// Some clients name no parent.
		parent := r.parentID()
		if r.kind == "input_reply" && (parent == question || parent == "") {
			var typed struct{ Value string }
			err := json.Unmarshal(r.Content, &typed)
			return typed.Value, err
		}
	}
}
