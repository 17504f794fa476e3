package pass

import (
	"context"
	"io"
)

// A run outlives the command that began it, so what it needs of a command comes with each call of Forward.

// Err says why the run must stop, as after Ctrl-C. A pass that can work long between two moves asks now and then.
func (c *Context) Err() error { return c.tape.ctx.Err() }

type outputKey struct{}

// WithOutput returns a context in which passes print to w.
func WithOutput(ctx context.Context, w io.Writer) context.Context {
	return context.WithValue(ctx, outputKey{}, w)
}

// Output returns where a user's pass prints.
func (c *Context) Output() io.Writer { return Output(c.tape.ctx) }

// Output returns the writer that [WithOutput] gave a context, or one that discards.
func Output(ctx context.Context) io.Writer {
	if w, ok := ctx.Value(outputKey{}).(io.Writer); ok {
		return w
	}
	return io.Discard
}

// Polling returns the context whose Err is [Context.Err], for handing on to other long work.
func (c *Context) Polling() context.Context {
	if c.tape == nil { // Pass.Explain is not a run
		return context.Background()
	}
	return c.tape.ctx
}
