package kernel

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/view"
	"irlab/internal/view/ipynb"
)

type status struct {
	State string `json:"execution_state"`
}

// outcome opens most replies.
type outcome struct {
	Status string `json:"status"`
}

var ok = outcome{"ok"}

// A failure is an error as the protocol has it.
type failure struct {
	Name      string   `json:"ename"`
	Value     string   `json:"evalue"`
	Traceback []string `json:"traceback"`
}

type failureReply struct {
	outcome
	failure
}

func reply[T any](k *Kernel, r *request, content T) {
	send(k, r.Channel, r, strings.TrimSuffix(r.kind, "_request")+"_reply", content)
}

// answer replies with what handle makes of the request's content.
func answer[In, Out any](k *Kernel, r *request, handle func(In) Out) {
	refuse := func(err error) { reply(k, r, failureReply{outcome{"error"}, newFailure(err)}) }
	var content In
	if err := json.Unmarshal(r.Content, &content); err != nil {
		refuse(fmt.Errorf("this %s cannot be read: %w", r.kind, err))
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			refuse(commands.InternalError(fmt.Sprint(cause)))
		}
	}()
	reply(k, r, handle(content))
}

func (k *Kernel) answerShell(ctx context.Context, r *request) {
	switch r.kind {
	case "execute_request":
		answer(k, r, func(content executeRequest) executeReply { return k.execute(ctx, r, content) })
	case "complete_request":
		answer(k, r, func(c cursor) completeReply { return k.complete(r, c) })
	case "inspect_request":
		answer(k, r, func(c cursor) inspectReply { return k.inspect(r, c) })
	case "is_complete_request":
		answer(k, r, k.isComplete)
	case "history_request":
		answer(k, r, k.searchHistory)
	case "comm_info_request":
		reply(k, r, commInfoReply{outcome: ok})
	case "comm_open":
		k.refuseComm(r)
	case "comm_msg", "comm_close":
	default:
		k.answerEither(r)
	}
}

// answerEither answers the requests that need no lab, which may come on the control channel too.
func (k *Kernel) answerEither(r *request) {
	switch r.kind {
	case "kernel_info_request":
		reply(k, r, k.info())
	case "interrupt_request":
		k.Interrupt()
		reply(k, r, ok)
	case "shutdown_request":
		answer(k, r, func(asked shutdown) shutdown { return shutdown{ok, asked.Restart} }) // Jupyter starts the next process
	default:
		k.log.Printf("ignored a message of the unknown type %q", r.kind)
	}
}

type shutdown struct {
	outcome
	Restart bool `json:"restart"`
}

type languageInfo struct {
	ipynb.Language
	Version string `json:"version"`
}

type infoReply struct {
	outcome
	Protocol       string       `json:"protocol_version"`
	Implementation string       `json:"implementation"`
	Version        string       `json:"implementation_version"`
	Language       languageInfo `json:"language_info"`
	Banner         string       `json:"banner"`
	HelpLinks      []helpLink   `json:"help_links"`
}

type helpLink struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}

func (k *Kernel) info() infoReply {
	return infoReply{
		ok, protocolVersion, "irlab", k.version, languageInfo{ipynb.IRLab(), k.version},
		"irlab " + k.version + ", a laboratory for LLVM IR. Type help for the commands.",
		[]helpLink{{"LLVM Language Reference", "https://llvm.org/docs/LangRef.html"}},
	}
}

type commInfoReply struct {
	outcome
	Comms struct{} `json:"comms"`
}

// refuseComm closes a comm at once, as the protocol asks of a kernel that lacks its target.
func (k *Kernel) refuseComm(r *request) {
	var comm struct {
		ID   string   `json:"comm_id"`
		Data struct{} `json:"data"`
	}
	if json.Unmarshal(r.Content, &comm) == nil {
		publish(k, r, "comm_close", comm)
	}
}

// A cursor is a place in a cell's text.
type cursor struct {
	Code string `json:"code"`
	Pos  int    `json:"cursor_pos"` // in code points
}

// offset returns the place in bytes. One outside the text is taken as its nearer end.
func (c cursor) offset() int {
	left := c.Pos
	for offset := range c.Code {
		if left <= 0 {
			return offset
		}
		left--
	}
	return len(c.Code)
}

type completeReply struct {
	outcome
	Matches  []string `json:"matches"`
	Start    int      `json:"cursor_start"`
	End      int      `json:"cursor_end"`
	Metadata struct{} `json:"metadata"`
}

func (k *Kernel) complete(r *request, c cursor) completeReply {
	end := c.offset()
	start, matches := k.cells.Complete(k.placeOf(r).locator(), c.Code, end)
	return completeReply{
		outcome: ok, Matches: append([]string{}, matches...),
		Start: utf8.RuneCountInString(c.Code[:start]), End: utf8.RuneCountInString(c.Code[:end]),
	}
}

type inspectReply struct {
	outcome
	Found bool `json:"found"`
	display
}

func (k *Kernel) inspect(r *request, c cursor) inspectReply {
	found := k.cells.Inspect(k.placeOf(r).locator(), c.Code, c.offset())
	bundle := ipynb.Bundle{Plain: strings.TrimSuffix(view.String(found), "\n"), HTML: view.HTML(found)}
	return inspectReply{ok, bundle.Plain != "", display{Data: bundle}}
}

type isCompleteReply struct {
	outcome
	Indent string `json:"indent,omitempty"`
}

func (k *Kernel) isComplete(c cursor) isCompleteReply {
	if !commands.Split(&diag.Source{Text: c.Code}).Unfinished() {
		return isCompleteReply{outcome: outcome{"complete"}}
	}
	return isCompleteReply{outcome{"incomplete"}, "  "}
}
