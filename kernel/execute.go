package kernel

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fatih/color"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/view"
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
	Count       *int                    `json:"execution_count"` // null for a cell that is skipped, whose prompt then stays empty
	Expressions map[string]failureReply `json:"user_expressions,omitzero"`
	Payload     []struct{}              `json:"payload,omitzero"`
}

type executeInput struct {
	Code  string `json:"code"`
	Count int    `json:"execution_count"`
}

// execute runs a cell.
func (k *Kernel) execute(ctx context.Context, r *request, content executeRequest) executeReply {
	place := k.placeOf(r)
	if k.aborted[r] || place.Batch != "" && place.Batch == k.failedBatch {
		delete(k.aborted, r)
		return executeReply{outcome: outcome{"aborted"}}
	}
	cellCtx, cancel := k.interruptible(ctx)
	defer cancel()

	stored := !content.Silent && (content.StoreHistory == nil || *content.StoreHistory)
	name := "input"
	if stored {
		k.count++
		k.history = append(k.history, historyItem{Line: k.count, Input: content.Code})
		name = fmt.Sprint("cell ", k.count)
	}
	if !content.Silent {
		publish(k, r, "execute_input", executeInput{content.Code, k.count})
	}

	clients := publisher{k, r, content.Silent}
	out := &output{to: clients}
	console := commands.Console{Stdout: out.writer("stdout"), Stderr: out.writer("stderr"), Show: out.show, Confirm: out.show, Note: out.show}
	if content.AllowStdin {
		console.Stdin = &input{ctx: cellCtx, k: k, parent: r, out: out}
	}
	src, err := diag.NewSource(name, []byte(content.Code))
	if err == nil {
		err = k.cells.Run(cellCtx, place.locator(), src, console)
	}
	last := out.finish()

	if err != nil {
		f := newFailure(err)
		if cellCtx.Err() != nil {
			f.Name = "Interrupted"
		}
		clients.display(last)
		if !content.Silent {
			if content.StopOnError == nil || *content.StopOnError {
				k.failedBatch = place.Batch
				k.abortWaitingCells(ctx)
			}
			publish(k, r, "error", f)
		}
		k.findFollower(ctx, r, place)
		return executeReply{outcome: outcome{"error"}, failure: &f, Count: new(k.count)}
	}

	clients.result(last)
	if stored {
		k.history[len(k.history)-1].Output = view.Shorten(last.Plain, 1000)
	}
	done := executeReply{outcome: ok, Count: new(k.count), Expressions: map[string]failureReply{}, Payload: []struct{}{}}
	for key := range content.Expressions {
		done.Expressions[key] = failureReply{outcome{"error"}, newFailure(errors.New("irlab has commands, and no expressions to evaluate"))}
	}
	k.findFollower(ctx, r, place)
	return done
}

// abortWaitingCells has the rest of a "Run all" skipped. Since the failure is announced only
// afterwards, none of these cells was sent in answer to it.
func (k *Kernel) abortWaitingCells(ctx context.Context) {
	k.shell.awaitEndOfBurst(ctx)
	for _, r := range k.shell.waiting() {
		if r.kind == "execute_request" {
			k.aborted[r] = true
		}
	}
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
