package repl

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"irlab/commands"
	"irlab/internal/base/diag"
	"irlab/internal/base/script"
)

// typedName is what errors call the commands of a terminal, of -e and of a pipe.
const typedName = "command"

// Batch runs commands, up to the first that fails.
func Batch(ctx context.Context, lab *commands.Lab, lines []string, streams Streams) error {
	src, err := diag.NewSource(typedName, []byte(strings.Join(lines, "\n")))
	if err != nil {
		return err
	}
	return ignoreQuit(playAll(ctx, lab, src, streams))
}

// pipeGap is the silence after which whoever writes to a pipe is taken to be waiting for an answer.
const pipeGap = 100 * time.Millisecond

// Pipe runs the commands that come from In, up to the first that fails. A program that they run has no input.
// Text is gathered while it flows, since definitions and expectations belong with what is around them.
func Pipe(ctx context.Context, lab *commands.Lab, streams Streams) error {
	chunks := readChunks(io.LimitReader(diag.Decoded(streams.In), diag.MaxText+1))
	streams.In = nil
	var text []byte
	var silence <-chan time.Time
	for lines, ended := 0, false; !ended; {
		select {
		case <-ctx.Done():
			return errors.New("interrupted")
		case chunk := <-chunks:
			text = append(text, chunk...)
			ended = chunk == nil
			silence = time.After(pipeGap)
			if !ended {
				continue
			}
		case <-silence:
		}
		src, err := diag.Read(typedName, bytes.NewReader(text))
		if err != nil {
			return err
		}
		src.LinesBefore = lines
		if ended || awaitsAnswer(src) {
			if err := playAll(ctx, lab, src, streams); err != nil {
				return ignoreQuit(err)
			}
			text, lines = nil, lines+strings.Count(src.Text, "\n")
		}
	}
	return nil
}

// awaitsAnswer reports whether a text ends with a whole line that is not part of a module.
func awaitsAnswer(src *diag.Source) bool {
	s := commands.Split(src)
	if len(s.Entries) == 0 || s.Unfinished() || !strings.HasSuffix(src.Text, "\n") {
		return false
	}
	_, defines := script.Defines(s.Entries[len(s.Entries)-1].Text())
	return !defines
}

func playAll(ctx context.Context, lab *commands.Lab, src *diag.Source, streams Streams) error {
	console, out := streams.console()
	err := lab.PlayAll(ctx, src, console)
	return cmp.Or(ignoreQuit(err), out.failure(), err)
}

func ignoreQuit(err error) error {
	if errors.Is(err, commands.ErrQuit) {
		return nil
	}
	return err
}

func (p *printer) failure() error {
	if p.err != nil {
		return fmt.Errorf("cannot write the output: %w", p.err)
	}
	return nil
}
