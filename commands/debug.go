package commands

import (
	"errors"
	"strings"

	"irlab/internal/base/diag"
	"irlab/internal/engine"
	"irlab/internal/engine/debug"
	"irlab/internal/ir"
)

var lineFlag = flag{name: "line", help: "go by lines of the source, not by instructions"}

func debugCommand() *command {
	return &command{
		name: "debug", group: groupRun, usage: "[@f(ARGUMENTS)]", maxArgs: many, complete: completeFunctions,
		flags:   runFlags(flag{name: "end", help: "close the debug run, so that `back` means the pass again"}, jsonFlag),
		summary: "start a run, and stop before its first instruction",
		help: "Each stop shows the next instruction with the values of its operands, below the result of the one before. " +
			"Move with `next`, `into`, `finish`, `continue` and `back`; look with `print`, `where` and `memory`. " +
			"A `run` that faults opens the debugger too, at the fault. An edit, or another run, closes it.",
		example: "debug @work(2, 5, 4)\nnext\nback",
		run:     startDebugging,
	}
}

func nextCommand() *command {
	return &command{
		name: "next", group: groupRun, usage: "[N]", maxArgs: 1, flags: []flag{lineFlag, jsonFlag},
		summary: "execute one instruction of the debug run, or N, going over calls",
		help:    "A breakpoint in a function that is called still stops it.",
		example: "debug @work(2, 5, 4)\nnext 3",
		run:     func(c *call) error { return c.moveBy(debug.Next, debug.NextLine) },
	}
}

func intoCommand() *command {
	return &command{
		name: "into", group: groupRun, usage: "[N]", maxArgs: 1, flags: []flag{lineFlag, jsonFlag},
		summary: "execute one instruction of the debug run, or N, going into calls",
		help:    "A function of the C library has no instructions, so a call to it is one step, unless it calls back into the program.",
		example: "debug\ninto 2",
		run:     func(c *call) error { return c.moveBy(debug.Into, debug.IntoLine) },
	}
}

func finishCommand() *command {
	return &command{
		name: "finish", group: groupRun, flags: []flag{jsonFlag},
		summary: "run until the present function returns",
		help:    "The stop shows the call with its result.",
		example: "debug\ninto 2\nfinish",
		run:     func(c *call) error { return c.moveBy(debug.Finish, debug.Finish) },
	}
}

func continueCommand() *command {
	return &command{
		name: "continue", group: groupRun, flags: []flag{{name: "back", help: "run backwards"}, jsonFlag},
		summary: "run to the next breakpoint, or to the end",
		help: "With --back it goes to the latest breakpoint that was passed, or else to the start. From a fault it also stops at " +
			"the cause: the call that freed the block, or the latest run of the instruction that made the bad value or object.",
		example: "break loop if %i == 2\ndebug @work(2, 5, 4)\ncontinue\ncontinue\n;= the run has ended: i32 83\ncontinue --back",
		run:     continueRun,
	}
}

func startDebugging(c *call) error {
	if c.has("end") {
		if !c.session.IsDebugging() {
			return c.noDebugRun()
		}
		c.session.CloseRun()
		c.confirm("the debug run is closed")
		return nil
	}
	what, err := c.callOf(c.args)
	if err != nil {
		return err
	}
	if what.Func != nil && what.Func.IsDeclaration() {
		return c.args[0].errorf("%s is only declared, so it has no instructions to step through", ir.Ref(what.Func))
	}
	options, err := c.runOptions()
	if err != nil {
		return err
	}
	run, err := debug.Start(c.ctx, c.module(), what, options)
	if err != nil {
		return err
	}
	c.session.KeepRun(run, true, c.has("input"))
	return c.showStop(run, debug.Stop{})
}

// runRecorded runs on the checked engine, and keeps the run for the debugger.
func (c *call) runRecorded(what engine.Call, options engine.Options) (*engine.Result, error) {
	run, result, err := debug.Record(c.ctx, c.module(), what, options)
	if run == nil {
		return result, err
	}
	c.session.KeepRun(run, run.Faulted(), c.has("input"))
	if fault, ok := errors.AsType[*engine.Fault](err); ok {
		return result, withDebugHint(fault)
	}
	return result, err
}

const (
	debugHint = "the debugger is open here; try `print`, `memory`, `back` or `continue --back`"
	nextHint  = "\n  hint: "
)

func withDebugHint(f *engine.Fault) *engine.Fault {
	hinted := *f
	hinted.Hint = strings.TrimPrefix(f.Hint+nextHint+debugHint, nextHint)
	return &hinted
}

// replaceDebugHint mends an error, which may be nil, whose run is no longer there to be looked at. The new hint may be "".
func replaceDebugHint(err error, hint string) {
	if hint != "" {
		hint = nextHint + hint
	}
	if located, ok := errors.AsType[*diag.Error](err); ok {
		located.Message = strings.Replace(located.Message, nextHint+debugHint, hint, 1)
	}
	if fault, ok := errors.AsType[*engine.Fault](err); ok {
		fault.Hint = strings.TrimPrefix(strings.Replace(nextHint+fault.Hint, nextHint+debugHint, hint, 1), nextHint)
	}
}

func (c *call) noDebugRun() error {
	return c.name().errorf("there is no debug run").WithHint("`debug @f(ARGUMENTS)` starts one")
}

// debugRun returns the open debug run, ready for this command. With orEnded, the latest plain run will do.
func (c *call) debugRun(orEnded bool) (*debug.Run, error) {
	if !orEnded && !c.session.IsDebugging() {
		return nil, c.noDebugRun()
	}
	streams := engine.Options{Warn: c.warnOf}
	streams.Stdin = c.stdin
	streams.Stdout = c.stdout
	streams.Stderr = c.stderr
	run, err := c.session.AttachRun(c.ctx, streams)
	if run == nil && err == nil {
		return nil, c.noDebugRun()
	}
	return run, err
}

// moveBy moves by one stride or, with --line, the other, as many times as the command says.
func (c *call) moveBy(stride, byLine debug.Stride) error {
	times, err := c.times()
	if err != nil {
		return err
	}
	run, err := c.debugRun(false)
	if err != nil {
		return err
	}
	if end := run.Ending(); end != nil && end.Fault != nil {
		return c.name().errorf("the run cannot go on past its fault (%s)", end.Fault.Kind).WithHint("`back` goes backwards from it")
	} else if end != nil {
		return c.name().errorf("the run has ended").WithHint("`back` goes backwards from its end, and `debug` starts another")
	}
	if c.has("line") {
		stride = byLine
	}
	var stop debug.Stop
	breakpoints := c.session.Breakpoints()
	for range times {
		stop = run.Move(c.ctx, stride, breakpoints)
		if stop.Why != "" || run.Ending() != nil || c.ctx.Err() != nil {
			break
		}
	}
	return c.showStop(run, stop)
}

func continueRun(c *call) error {
	if !c.has("back") {
		return c.moveBy(debug.Continue, debug.Continue)
	}
	run, err := c.debugRun(false)
	if err != nil {
		return err
	}
	stop, err := run.Reverse(c.ctx, c.session.Breakpoints())
	if err != nil {
		return err
	}
	return c.showStop(run, stop)
}

// debugBack is `back` while a debug run is open.
func debugBack(c *call, times int) error {
	c.typed.OfRun = true
	run, err := c.debugRun(false)
	if err != nil {
		return err
	}
	stop, err := run.Back(c.ctx, times)
	if errors.Is(err, debug.ErrAtStart) && times > 1 {
		return c.args[0].errorf("%v", err).WithHint("`continue --back` goes to the latest breakpoint, or else to the start")
	} else if errors.Is(err, debug.ErrAtStart) {
		return c.name().errorf("%v", err).WithHint("after `debug --end`, `back` takes back a step of the pass")
	} else if err != nil {
		return err
	}
	return c.showStop(run, stop)
}
