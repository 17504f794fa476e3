package cli

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"irlab/internal/engine"
	"irlab/internal/engine/engines"
	"irlab/internal/engine/libc"
	"irlab/internal/host"
	"irlab/internal/host/llvm"
	"irlab/internal/host/load"
	"irlab/internal/ir"
	"irlab/internal/ir/link"
	"irlab/internal/view"
)

// What a shell reports of a process that a signal has ended.
const (
	statusInterrupted = 130
	statusAborted     = 134
)

func (sh *shell) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] FILE [ARG...]",
		Short: "Run a program, as lli does",
		Long: "FILE is IR, bitcode, C, C++ or Rust; - reads IR from standard input. The program gets irlab's streams and the words after FILE, " +
			"and its exit status is irlab's. Undefined behaviour, or any other fault, ends it with status 70.",
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().SetInterspersed(false)
	name := cmd.Flags().String("engine", engines.All[0].Name, "run on the engine `NAME`: "+strings.Join(engines.Names(), ", "))
	extras := cmd.Flags().StringArray("extra-module", nil, "link `FILE` with the program, as llvm-link does; may be repeated")
	sh.addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		world := sh.optionsIn(filepath.Dir(args[0])).Host
		chosen, err := engines.Find(*name, world)
		if err != nil {
			return exit{statusUsage, err}
		}
		if sh.restricted && (llvm.NeedsTool(args[0]) || slices.ContainsFunc(*extras, llvm.NeedsTool)) {
			return errors.New("a restricted run may not start a compiler, so it takes only IR text")
		}
		m, err := sh.loadProgram(cmd.Context(), world, append([]string{args[0]}, *extras...))
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		source := engine.SourceReader(world)
		options := sh.runOptions(world, args)
		if sh.Interactive() && !chosen.Unconfined {
			options.Stdin = abandonable{ctx, sh.In}
		}
		options.Warn = func(f *engine.Fault) {
			f.Source = source
			_ = view.WriteText(sh.Err, view.Textf(view.Warning, "warning: %v", f), false) // there is nowhere else to say so
		}
		result, err := chosen.Run(ctx, m, engine.Call{}, options)
		if fault, ok := errors.AsType[*engine.Fault](err); ok {
			fault.Source = source
			return exit{faultStatus(fault.Kind), fault}
		}
		if status := int(uint8(result.Status)); err == nil && status != 0 {
			return exit{status: status}
		}
		return err
	}
	return cmd
}

// loadProgram reads one file, or links several.
func (sh *shell) loadProgram(ctx context.Context, world host.Host, paths []string) (*ir.Module, error) {
	var inputs []link.Input
	for _, path := range paths {
		m, err := load.FileOrStdin(ctx, world, path, nil, sh.In)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, link.Input{Name: path, Module: m})
	}
	return link.Modules(inputs)
}

func (sh *shell) runOptions(world host.Host, args []string) engine.Options {
	return engine.Options{
		Options: libc.Options{
			Stdin: sh.In, Stdout: sh.Out, Stderr: sh.Err, Env: world.Environ(),
			Interactive: sh.OnScreen(), Host: world, Dir: world.Root(),
		},
		Args: args, Lenient: sh.options.Lenient, MaxSteps: sh.options.MaxSteps, MaxMemory: sh.options.MaxMemory,
	}
}

func faultStatus(kind engine.FaultKind) int {
	switch kind {
	case engine.Interrupted:
		return statusInterrupted
	case engine.Aborted:
		return statusAborted
	}
	return statusFault
}

// An abandonable is a reader that Ctrl-C does not wait for. The read that it leaves behind ends with the process.
type abandonable struct {
	ctx context.Context
	r   io.Reader
}

func (a abandonable) Read(p []byte) (int, error) {
	var n int
	buffer, done := make([]byte, len(p)), make(chan error, 1)
	go func() {
		var err error
		n, err = a.r.Read(buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, buffer[:n]), err
	case <-a.ctx.Done():
		return 0, a.ctx.Err()
	}
}
