//go:build js

// Tab is the kernel as WebAssembly, for a Worker of a JupyterLite page. `irlab site` builds it.
package main

import (
	"context"
	"encoding/json"
	"log"
	"runtime/debug"
	"syscall/js"
	"time"

	"irlab/commands"
	"irlab/internal/host"
	"irlab/kernel"
)

// version is set by `irlab site`.
var version string

// maxMemory is the default for a run. All of a tab's Go has 4 GB, and a program's byte takes up to four.
const maxMemory = 512 << 20

// An envelope is what goes between the page and the Worker. It mirrors Envelope in extension/types.d.ts.
type envelope struct {
	Message   *kernel.Message `json:"message,omitempty"`
	Interrupt bool            `json:"interrupt,omitempty"`
	Request   *fileRequest    `json:"request,omitempty"`
	Answer    *fileAnswer     `json:"answer,omitempty"`
}

func post(e envelope) {
	text, err := json.Marshal(e)
	if err != nil {
		log.Printf("could not send a message: %v", err)
		return
	}
	js.Global().Call("postMessage", string(text))
}

func main() {
	// The collector has no thread of its own here, so it runs less often.
	debug.SetGCPercent(300)
	debug.SetMemoryLimit(3 << 30)

	page := newPage(func(r fileRequest) { post(envelope{Request: &r}) })
	lab := commands.New(commands.Options{Host: host.Browser(page, yielder()), MaxMemory: maxMemory})
	k := kernel.New(lab, version, func(m kernel.Message) { post(envelope{Message: &m}) }, log.Default())

	// This is called from JavaScript, and so must not wait for anything.
	receive := func(text js.Value) {
		var e envelope
		err := json.Unmarshal([]byte(text.String()), &e)
		switch {
		case err != nil:
			log.Printf("dropped a message: %v", err)
		case e.Message != nil:
			k.Receive(*e.Message)
		case e.Answer != nil:
			page.deliver(*e.Answer)
		case e.Interrupt:
			k.Interrupt()
		}
	}
	early := js.Global().Call("irlabListen", js.FuncOf(func(_ js.Value, args []js.Value) any {
		receive(args[0])
		return nil
	}))
	for i := range early.Length() {
		receive(early.Index(i))
	}
	k.Run(context.Background())
}

// yielder returns the host's poll. A Worker hears the page only while all of Go sleeps, so
// without it the stop button would go unheard, and output would wait for the end of the cell.
func yielder() func() {
	const turn = 50 * time.Millisecond
	last := time.Now()
	return func() {
		if time.Since(last) >= turn {
			time.Sleep(time.Millisecond)
			last = time.Now()
		}
	}
}
