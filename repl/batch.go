package repl

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"irlab/commands"
	"irlab/internal/diag"
)

// typedName is what errors call the commands of a terminal, of -e and of a pipe.
const typedName = "command"

// Batch runs commands, up to the first that fails.
func Batch(ctx context.Context, lab *commands.Lab, lines []string, streams Streams) error {
	src, err := diag.NewSource(typedName, []byte(strings.Join(lines, "\n")))
	if err != nil {
		return err
	}
	return playAll(ctx, lab, src, streams)
}

// Pipe runs the commands that In holds, up to the first that fails. A program that they run has no input.
func Pipe(ctx context.Context, lab *commands.Lab, streams Streams) error {
	src, err := diag.Read(typedName, streams.In)
	if err != nil {
		return err
	}
	return playAll(ctx, lab, src, streams)
}

func playAll(ctx context.Context, lab *commands.Lab, src *diag.Source, streams Streams) error {
	console, out := streams.console()
	if err := lab.PlayAll(ctx, src, console); err != nil && !errors.Is(err, commands.ErrQuit) {
		return err
	}
	return out.failure()
}

func (p *printer) failure() error {
	if p.err != nil {
		return fmt.Errorf("cannot write the output: %w", p.err)
	}
	return nil
}
