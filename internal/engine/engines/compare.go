package engines

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"irlab/internal/engine"
	"irlab/internal/ir"
)

// maxCompared bounds the output of each engine in a comparison, since it is held in memory.
const maxCompared = 64 << 20

// A Trial is one engine's part in a comparison.
type Trial struct {
	Engine         string
	Result         *engine.Result
	Err            error
	Stdout, Stderr []byte
	// Skipped says that Err is no fault of the program: the engine is missing, or cannot run this.
	Skipped bool
	// Differs says how the run differs from the first that was not skipped, or is "".
	Differs string
}

// Compare makes the same call on every engine, with the same input, and keeps their output.
// It stops early if ctx is cancelled.
func Compare(ctx context.Context, m *ir.Module, call engine.Call, options engine.Options) []Trial {
	var trials []Trial
	var consumed bytes.Buffer
	input := options.Stdin
	options.MaxOutput = maxCompared
	for _, e := range All {
		t := Trial{Engine: e.Name, Result: &engine.Result{}}
		var stdout, stderr bytes.Buffer
		options.Stdout, options.Stderr = &stdout, &stderr
		if input != nil {
			options.Stdin = io.MultiReader(bytes.NewReader(consumed.Bytes()), io.TeeReader(input, &consumed))
		}
		_, t.Err = Find(e.Name, options.Host)
		if t.Err == nil {
			t.Result, t.Err = e.Run(ctx, m, call, options)
		}
		fault, isFault := errors.AsType[*engine.Fault](t.Err)
		t.Skipped = t.Err != nil && (!isFault || fault.Kind == engine.Unsupported || fault.Kind == engine.UnknownSymbol)
		t.Stdout, t.Stderr = stdout.Bytes(), stderr.Bytes()
		if first := slices.IndexFunc(trials, func(t Trial) bool { return !t.Skipped }); first >= 0 && !t.Skipped {
			t.Differs = t.differenceFrom(trials[first])
		}
		trials = append(trials, t)
		if ctx.Err() != nil {
			break
		}
	}
	return trials
}

// Outcome says in one line how the run ended.
func (t Trial) Outcome() string {
	if fault, ok := errors.AsType[*engine.Fault](t.Err); ok && !t.Skipped {
		return string(fault.Kind)
	}
	if t.Err != nil {
		line, _, _ := strings.Cut(t.Err.Error(), "\n")
		return line
	}
	return t.Result.String()
}

func (t Trial) differenceFrom(first Trial) string {
	switch {
	case (t.Err == nil) != (first.Err == nil) || t.Err == nil && !sameResult(t.Result, first.Result):
		return fmt.Sprintf("%s gives %s, and %s gives %s", first.Engine, first.Outcome(), t.Engine, t.Outcome())
	case !bytes.Equal(t.Stdout, first.Stdout):
		return firstDifference("output", first.Engine, first.Stdout, t.Engine, t.Stdout)
	case t.Err == nil && !bytes.Equal(t.Stderr, first.Stderr):
		return firstDifference("error output", first.Engine, first.Stderr, t.Engine, t.Stderr)
	}
	return ""
}

// sameResult allows for what engines may differ in: addresses, undefined bits, and which NaN.
func sameResult(a, b *engine.Result) bool {
	if a.Exited || b.Exited {
		return a.Exited == b.Exited && uint8(a.Status) == uint8(b.Status)
	}
	if len(a.Value.Parts) != len(b.Value.Parts) {
		return false
	}
	i := 0
	for t := range engine.ScalarTypes(a.Value.Type) {
		x, y := a.Value.Parts[i], b.Value.Parts[i]
		i++
		switch {
		case x.Undefined != nil || y.Undefined != nil:
		case t.IsPtr() && (x.Bits[0] == 0) == (y.Bits[0] == 0):
		case x.Text(t) != y.Text(t):
			return false
		}
	}
	return true
}

func firstDifference(stream, engineA string, a []byte, engineB string, b []byte) string {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	start := bytes.LastIndexByte(a[:same], '\n') + 1
	excerpt := func(text []byte) string {
		if start == len(text) {
			return "nothing"
		}
		text = text[max(start, same-40):]
		if end := bytes.IndexByte(text, '\n'); end >= 0 {
			text = text[:end+1]
		}
		return fmt.Sprintf("%q", text[:min(len(text), 80)])
	}
	return fmt.Sprintf("at line %d of the %s, %s has %s and %s has %s",
		bytes.Count(a[:start], []byte("\n"))+1, stream, engineA, excerpt(a), engineB, excerpt(b))
}
