package kernel

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-zeromq/zmq4"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/view/ipynb"
	"irlab/kernel/internal/wire"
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

// A request is a message and the socket on which to answer it.
type request struct {
	*wire.Message
	k      *kernel
	socket zmq4.Socket
}

func reply[T any](r request, content T) {
	send(r.k, r.socket, wire.Envelope{Type: strings.TrimSuffix(r.Type, "_request") + "_reply", Route: r.Route, Parent: r.Message}, content)
}

// answer replies with what handle makes of the request's content.
func answer[In, Out any](r request, handle func(In) Out) {
	var content In
	if err := json.Unmarshal(r.Content, &content); err != nil {
		reply(r, failureReply{outcome{"error"}, newFailure(fmt.Errorf("this %s cannot be read: %w", r.Type, err))})
		return
	}
	defer func() {
		if p := recover(); p != nil {
			reply(r, failureReply{outcome{"error"}, newFailure(fmt.Errorf("internal error in %s: %v", r.Type, p))})
		}
	}()
	reply(r, handle(content))
}

// whileBusy brackets the handling of a request with the two status messages.
func (k *kernel) whileBusy(m *wire.Message, handle func()) {
	publish(k, m, "status", status{"busy"})
	handle()
	publish(k, m, "status", status{"idle"})
}

func (k *kernel) handleShell(ctx context.Context, m *wire.Message) {
	r := request{m, k, k.shell}
	var queued []*wire.Message
	k.whileBusy(m, func() {
		switch m.Type {
		case "execute_request":
			answer(r, func(req executeRequest) (out executeReply) {
				out, queued = k.execute(ctx, m, req)
				return out
			})
		case "complete_request":
			answer(r, k.complete)
		case "inspect_request":
			answer(r, k.inspect)
		case "is_complete_request":
			answer(r, k.isComplete)
		case "history_request":
			answer(r, k.searchHistory)
		case "comm_info_request":
			reply(r, commInfoReply{outcome: ok})
		case "comm_open":
			k.refuseComm(m)
		case "comm_msg", "comm_close":
		default:
			k.handleEither(r)
		}
	})
	if m.Type == "shutdown_request" {
		k.stop()
	}
	for _, m := range queued {
		if m.Type == "execute_request" {
			k.whileBusy(m, func() { reply(request{m, k, k.shell}, executeReply{outcome: outcome{"aborted"}, Count: k.count}) })
		} else {
			k.handleShell(ctx, m)
		}
	}
}

func (k *kernel) handleControl(m *wire.Message) {
	k.whileBusy(m, func() { k.handleEither(request{m, k, k.control}) })
	if m.Type == "shutdown_request" {
		k.stop()
	}
}

// handleEither answers the requests that need no lab, which may come on either channel.
func (k *kernel) handleEither(r request) {
	switch r.Type {
	case "kernel_info_request":
		reply(r, k.info())
	case "interrupt_request":
		k.interrupt()
		reply(r, ok)
	case "shutdown_request":
		answer(r, func(req shutdown) shutdown { return shutdown{ok, req.Restart} }) // Jupyter starts the next process
	default:
		k.log.Printf("ignored a message of the unknown type %q", r.Type)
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

func (k *kernel) info() infoReply {
	return infoReply{
		ok, wire.ProtocolVersion, "irlab", k.version, languageInfo{ipynb.IRLab(), k.version},
		"irlab " + k.version + ", a laboratory for LLVM IR. Type help for the commands.",
		[]helpLink{{"LLVM Language Reference", "https://llvm.org/docs/LangRef.html"}},
	}
}

type commInfoReply struct {
	outcome
	Comms struct{} `json:"comms"`
}

// refuseComm closes a comm at once, as the protocol asks of a kernel that lacks its target.
func (k *kernel) refuseComm(m *wire.Message) {
	var comm struct {
		ID   string   `json:"comm_id"`
		Data struct{} `json:"data"`
	}
	if json.Unmarshal(m.Content, &comm) == nil {
		publish(k, m, "comm_close", comm)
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
		if left--; left < 0 {
			return offset
		}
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

func (k *kernel) complete(c cursor) completeReply {
	end := c.offset()
	start, matches := k.cells.Complete(c.Code, end)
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

func (k *kernel) inspect(c cursor) inspectReply {
	bundle := ipynb.NewBundle(k.lab.Inspect(c.Code, c.offset()))
	return inspectReply{ok, bundle.Plain != "", display{Data: bundle}}
}

type isCompleteReply struct {
	outcome
	Indent string `json:"indent,omitempty"`
}

func (k *kernel) isComplete(c cursor) isCompleteReply {
	if !commands.Split(&diag.Source{Text: c.Code}).Unfinished() {
		return isCompleteReply{outcome: outcome{"complete"}}
	}
	return isCompleteReply{outcome{"incomplete"}, "  "}
}
