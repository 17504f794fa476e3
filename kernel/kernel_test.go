package kernel

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"irlab/commands"
)

// A frontEnd talks to a kernel with no transport between them, on the clock of package synctest.
type frontEnd struct {
	kernel *Kernel

	mu   sync.Mutex
	said []string // the contents of the results and errors
}

func newFrontEnd(t *testing.T) *frontEnd {
	f := &frontEnd{}
	f.kernel = New(commands.New(commands.Options{}), "", func(m Message) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if m.Channel == IOPub && !strings.Contains(string(m.Header), "execute_input") {
			f.said = append(f.said, string(m.Content))
		}
	}, log.New(io.Discard, "", 0))
	go f.kernel.Run(t.Context())
	return f
}

func (f *frontEnd) send(metadata, code string) {
	content, _ := json.Marshal(executeRequest{Code: code})
	f.kernel.Receive(Message{Channel: Shell, Header: []byte(`{"msg_type": "execute_request"}`), Metadata: []byte(metadata), Content: content})
}

// hear waits until the kernel has nothing left to do, and returns what it has said since last time.
func (f *frontEnd) hear() string {
	time.Sleep(time.Minute)
	f.mu.Lock()
	defer f.mu.Unlock()
	said := strings.Join(f.said, "\n")
	f.said = nil
	return said
}

func defineF(n int) string { return fmt.Sprintf("define i32 @f() {\n  ret i32 %d\n}", n) }

func TestThePageSaysWhatIsAboveACell(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		texts := map[string]string{"one": defineF(1), "two": defineF(2), "run": "run @f()"}
		f := newFrontEnd(t)
		run := func(id string, order ...string) string {
			var page []pageCell
			for _, id := range order {
				page = append(page, pageCell{id, true, texts[id]})
			}
			metadata, _ := json.Marshal(place{ID: id, Page: page})
			f.send(string(metadata), texts[id])
			return f.hear()
		}
		run("two", "one", "two", "run")
		run("one", "one", "two", "run")
		if said := run("run", "one", "two", "run"); !strings.Contains(said, `i32 2"`) {
			t.Error(said)
		}
		if said := run("run", "one", "run", "two"); !strings.Contains(said, `i32 1"`) {
			t.Error(said)
		}
	})
}

func TestOnlyCellsThatAreSentTogetherAreInPageOrder(t *testing.T) {
	for name, c := range map[string]struct {
		first  string
		pause  time.Duration
		queued bool
	}{
		"at once":                           {"", 0, true},
		"a burst that is slower than cells": {"", burstPause / 2, true},
		"after the reply":                   {"", 2 * burstPause, false},
		"by hand, behind a slow cell":       {"declare i32 @sleep(i32)\nrun @sleep(5)", time.Second, false},
		"at once, behind a slow cell":       {"declare i32 @sleep(i32)\nrun @sleep(5)", time.Millisecond, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var queued []bool
			var k *Kernel
			k = New(commands.New(commands.Options{}), "", func(m Message) {
				if strings.Contains(string(m.Header), "execute_input") {
					queued = append(queued, k.follower != nil)
				}
			}, log.New(io.Discard, "", 0))
			go k.Run(t.Context())
			f := &frontEnd{kernel: k}
			f.send(`{"cellId": "a"}`, c.first)
			time.Sleep(c.pause)
			f.send(`{"cellId": "b"}`, "")
			f.hear()
			synctest.Wait()
			if !slices.Equal(queued, []bool{false, c.queued}) {
				t.Errorf("%s: the cells count as queued: %v", name, queued)
			}
		})
	}
}

func TestTheRestOfAFailedRunAllIsSkippedHoweverLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFrontEnd(t)
		f.send(`{"irlabBatch": "first"}`, "nonsense")
		f.hear()
		f.send(`{"irlabBatch": "first"}`, defineF(1))
		f.send(`{"irlabBatch": "second"}`, "run @f()")
		if said := f.hear(); !strings.Contains(said, "no function @f") {
			t.Error(said)
		}
	})
}
