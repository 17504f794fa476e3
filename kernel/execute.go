package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fatih/color"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/view"
	"irlab/internal/view/ipynb"
	"irlab/kernel/internal/wire"
)

type executeRequest struct {
	Code         string            `json:"code"`
	Silent       bool              `json:"silent"`
	StoreHistory *bool             `json:"store_history"` // true if absent
	StopOnError  *bool             `json:"stop_on_error"` // true if absent
	AllowStdin   bool              `json:"allow_stdin"`
	Expressions  map[string]string `json:"user_expressions"`
}

type executeReply struct {
	outcome
	*failure
	Count       int                     `json:"execution_count"`
	Expressions map[string]failureReply `json:"user_expressions,omitzero"`
	Payload     []struct{}              `json:"payload,omitzero"`
}

type executeInput struct {
	Code  string `json:"code"`
	Count int    `json:"execution_count"`
}

// cellMetadata is what JupyterLab says of a request's cell. Other clients say nothing.
type cellMetadata struct {
	ID      string   `json:"cellId"`
	Deleted []string `json:"deletedCells"`
}

// execute runs a cell. If that fails, it also returns the requests that were waiting behind it.
func (k *kernel) execute(ctx context.Context, m *wire.Message, req executeRequest) (executeReply, []*wire.Message) {
	cellCtx, cancel := k.interruptible(ctx)
	defer cancel()
	stored := !req.Silent && (req.StoreHistory == nil || *req.StoreHistory)
	name := "input"
	if stored {
		k.count++
		k.history = append(k.history, historyItem{Line: k.count, Input: req.Code})
		name = fmt.Sprint("cell ", k.count)
	}
	if !req.Silent {
		publish(k, m, "execute_input", executeInput{req.Code, k.count})
	}
	var meta cellMetadata
	_ = json.Unmarshal(m.Metadata, &meta) // without it the cell is new input
	out := &output{to: publisher{k, m, req.Silent}}
	console := commands.Console{Stdout: out.writer("stdout"), Stderr: out.writer("stderr"), Show: out.show, Confirm: out.show, Note: out.show}
	if req.AllowStdin {
		console.Stdin = &input{ctx: cellCtx, k: k, parent: m, out: out}
	}
	src, err := diag.NewSource(name, []byte(req.Code))
	if err == nil {
		err = k.cells.Run(cellCtx, meta.ID, meta.Deleted, src, console)
	}
	last := out.finish()
	if err != nil {
		f := newFailure(err)
		if cellCtx.Err() != nil {
			f.Name = "Interrupted"
		}
		return k.fail(ctx, m, req, last, f)
	}
	if last != (ipynb.Bundle{}) && !req.Silent {
		publish(k, m, "execute_result", executeResult{display{Data: last}, k.count})
	}
	if stored {
		k.history[len(k.history)-1].Output = view.Shorten(last.Plain, 1000)
	}
	done := executeReply{outcome: ok, Count: k.count, Expressions: map[string]failureReply{}, Payload: []struct{}{}}
	for key := range req.Expressions {
		done.Expressions[key] = failureReply{outcome{"error"}, newFailure(errors.New("irlab has commands, and no expressions to evaluate"))}
	}
	return done, nil
}

func (k *kernel) fail(ctx context.Context, m *wire.Message, req executeRequest, last ipynb.Bundle, f failure) (executeReply, []*wire.Message) {
	var queued []*wire.Message
	if !req.Silent {
		publisher{k, m, false}.display(last)
		if req.StopOnError == nil || *req.StopOnError {
			queued = k.takeQueued(ctx)
		}
		publish(k, m, "error", f)
	}
	return executeReply{outcome: outcome{"error"}, failure: &f, Count: k.count}, queued
}

// takeQueued returns the requests that arrive before the shell channel falls quiet. "Run all"
// sends its cells in a burst, and the first can fail before the last has been sent. Since the
// failure is announced only afterwards, none of these was sent in answer to it.
func (k *kernel) takeQueued(ctx context.Context) []*wire.Message {
	const quiet, longest = 20 * time.Millisecond, 2 * time.Second
	var queued []*wire.Message
	for deadline := time.Now().Add(longest); time.Now().Before(deadline); {
		select {
		case m := <-k.requests:
			queued = append(queued, m)
		case <-time.After(quiet):
			return queued
		case <-ctx.Done():
			return queued
		}
	}
	return queued
}

// newFailure puts the whole message in the traceback, which is all that a notebook shows.
func newFailure(err error) failure {
	lines := strings.Split(strings.TrimRight(err.Error(), "\n"), "\n")
	for i, line := range lines {
		lines[i] = view.Printable(line)
	}
	f := failure{Name: "Error", Value: lines[0], Traceback: lines}
	bold := color.New(color.Bold) // red would be faint on the pink that errors are given
	bold.EnableColor()
	lines[0] = bold.Sprint(lines[0])
	return f
}

// endOfInput is what Jupyter's console sends for Ctrl-D. A notebook has no such key, so a line
// that reads ^D means the same.
const endOfInput = "\x04"

// input is a program's stdin: it asks the client for a line whenever it has run out.
type input struct {
	ctx    context.Context
	k      *kernel
	parent *wire.Message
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
		if in.ended = line == endOfInput || line == "^D"; !in.ended {
			in.line.Reset(line + "\n")
		}
	}
	return in.line.Read(p)
}

func (in *input) ask() (string, error) {
	in.out.flush() // the program's own prompt comes first
	id := send(in.k, in.k.stdin, wire.Envelope{Type: "input_request", Route: in.parent.Route, Parent: in.parent}, inputRequest{})
	for {
		select {
		case m := <-in.k.inputs:
			var typed struct{ Value string }
			// A late answer to a question that was interrupted is not an answer to this one.
			// Some clients name no parent.
			if parent := m.ParentID(); m.Type == "input_reply" && (parent == id || parent == "") {
				err := json.Unmarshal(m.Content, &typed)
				return typed.Value, err
			}
		case <-in.ctx.Done():
			return "", in.ctx.Err()
		}
	}
}
