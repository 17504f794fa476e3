package session

import (
	"irlab/internal/analysis/ditype"
	"irlab/internal/base/diag"
	"irlab/internal/engine/debug"
	"irlab/internal/ir"
	"irlab/internal/ir/builder"
	"irlab/passes"
	"irlab/session/internal/snapshot"
)

// This file is format 2: each record with the names that its fields have in a file. Those names never
// change, whatever becomes of the Go names. A field may be added, if its absence means what older
// files meant. The records of the IR are in internal/snapshot.

func format2() *snapshot.Codec {
	c := snapshot.NewCodec()
	declareHistory(c)
	declareSettings(c)
	declareProgress(c)
	declareReports(c)
	declareShared(c)
	return c
}

func declareHistory(c *snapshot.Codec) {
	snapshot.Declare(c, func(r *savedSession) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Module", &r.module),
			snapshot.F("Head", &r.mark.head),
			snapshot.F("Undone", &r.mark.undone),
			snapshot.F("Checkpoints", &r.mark.checkpoints),
			snapshot.F("Transcript", &r.mark.transcript),
			snapshot.F("Engine", &r.mark.engine),
			snapshot.F("Breakpoints", &r.mark.breakpoints),
			snapshot.F("LastBreakpoint", &r.mark.lastBreakpoint),
		}
	})
	snapshot.Declare(c, func(r *Entry) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Text", &r.text),
			snapshot.F("State", &r.state),
			snapshot.F("Previous", &r.previous),
			snapshot.F("Base", &r.base),
			snapshot.F("Undo", &r.undo),
			snapshot.F("Redo", &r.redo),
		}
	})
	snapshot.Declare(c, func(r *State) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Cursor", &r.Cursor),
			snapshot.F("Progress", &r.Progress),
			snapshot.F("BeforeEdit", &r.beforeEdit),
			snapshot.F("BeforePass", &r.BeforePass),
			snapshot.F("Allocators", &r.Allocators),
			snapshot.F("Definitions", &r.definitions),
		}
	})
	snapshot.Declare(c, func(r *checkpoint) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Name", &r.Name), snapshot.F("Entry", &r.Entry)}
	})
	snapshot.Declare(c, func(r *Typed) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Text", &r.Text),
			snapshot.F("Paths", &r.Paths),
			snapshot.F("Failed", &r.Failed),
			snapshot.F("Fault", &r.Fault),
			snapshot.F("OfRun", &r.OfRun),
		}
	})
	snapshot.Declare(c, func(r *TypedPath) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Path", &r.Path), snapshot.F("Start", &r.Start), snapshot.F("End", &r.End)}
	})
	snapshot.DeclareList[*Entry](c)
	snapshot.DeclareList[checkpoint](c)
	snapshot.DeclareList[Typed](c)
}

// A breakpointRecord has the condition as it was typed.
type breakpointRecord struct {
	debug.Breakpoint
	condition string
}

func saveBreakpoint(b *debug.Breakpoint) breakpointRecord {
	r := breakpointRecord{Breakpoint: *b}
	if b.Condition != nil {
		r.condition = b.Condition.Text
	}
	return r
}

func loadBreakpoint(b *debug.Breakpoint, r breakpointRecord) (err error) {
	*b = r.Breakpoint
	if r.condition != "" {
		src := &diag.Source{Name: "condition", Text: r.condition}
		b.Condition, err = debug.Parse(src.Text, src.At(0))
	}
	return err
}

func declareSettings(c *snapshot.Codec) {
	snapshot.Adapt(c, saveBreakpoint, loadBreakpoint)
	snapshot.Declare(c, func(r *breakpointRecord) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Number", &r.Number),
			snapshot.F("Where", &r.Where),
			snapshot.F("Instrs", &r.Instrs),
			snapshot.F("WholeLine", &r.WholeLine),
			snapshot.F("Condition", &r.condition),
		}
	})
	snapshot.Declare(c, func(r *Definition) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Kind", &r.Kind), snapshot.F("Name", &r.Name), snapshot.F("Source", &r.Source)}
	})
	snapshot.DeclareList[*debug.Breakpoint](c)
	snapshot.DeclareList[Definition](c)
}

// A stopRecord has the record of the stepper in its place.
type stopRecord struct {
	Progress
	stepper Record
}

func saveStop(p *Progress) stopRecord {
	r := stopRecord{Progress: *p}
	if p.Stepper != nil {
		r.stepper = p.Stepper.Record()
	}
	return r
}

func loadStop(p *Progress, r stopRecord) (err error) {
	*p = r.Progress
	p.worded = true
	p.Stepper, err = readStepper(r.stepper)
	return err
}

func declareProgress(c *snapshot.Codec) {
	snapshot.Adapt(c, saveStop, loadStop)
	snapshot.Declare(c, func(r *stopRecord) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Job", &r.job),
			snapshot.F("Previous", &r.previous),
			snapshot.F("Undo", &r.undo),
			snapshot.F("Step", &r.Step),
			snapshot.F("Steps", &r.Steps),
			snapshot.F("Moves", &r.Moves),
			snapshot.F("Counts", &r.Counts),
			snapshot.F("Done", &r.Done),
			snapshot.F("Idle", &r.Idle),
			snapshot.F("Obstacles", &r.obstacles),
			snapshot.F("Stepper", &r.stepper),
		}
	})
	snapshot.Declare(c, func(r *Record) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Kind", &r.Kind), snapshot.F("Data", &r.Data)}
	})
	snapshot.Declare(c, func(r *job) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Spec", &r.spec),
			snapshot.F("Counters", &r.counters),
			snapshot.F("Stats", &r.stats),
			snapshot.F("Earlier", &r.earlier),
			snapshot.F("BeforeEdit", &r.beforeEdit),
		}
	})
	snapshot.Declare(c, func(r *Step) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Number", &r.Number),
			snapshot.F("Func", &r.Func),
			snapshot.F("Instrs", &r.Instrs),
			snapshot.F("Words", &r.Words), snapshot.F("Draft", &r.draft), snapshot.F("Unnamed", &r.unnamed),
		}
	})
}

func declareReports(c *snapshot.Codec) {
	snapshot.Declare(c, func(r *passes.Step) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Number", &r.Number),
			snapshot.F("Func", &r.Func),
			snapshot.F("Title", &r.Title),
			snapshot.F("Moves", &r.Moves),
		}
	})
	snapshot.Declare(c, func(r *passes.Move) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Kind", &r.Kind),
			snapshot.F("What", &r.What),
			snapshot.F("From", &r.From),
			snapshot.F("To", &r.To),
			snapshot.F("Why", &r.Why),
		}
	})
	snapshot.Declare(c, func(r *passes.Reason) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Why", &r.Why), snapshot.F("Details", &r.Details), snapshot.F("Cure", &r.Cure)}
	})
	snapshot.Declare(c, func(r *passes.Obstacle) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Instr", &r.Instr), snapshot.F("Reason", &r.Reason)}
	})
}

// declareShared declares the records that format 1 has too.
func declareShared(c *snapshot.Codec) {
	snapshot.Declare(c, func(r *passes.Spec) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Pass", &r.Pass),
			snapshot.F("Options", &r.Options),
			snapshot.F("Func", &r.Func),
			snapshot.F("Loop", &r.Loop),
			snapshot.F("Source", &r.Source),
		}
	})
	snapshot.Declare(c, func(r *PassStats) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Pass", &r.Pass), snapshot.F("Counters", &r.Counters)}
	})
	snapshot.Declare(c, func(r *passes.Counter) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Name", &r.Name), snapshot.F("Value", &r.Value)}
	})
	snapshot.Declare(c, func(r *ditype.Allocator) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Name", &r.Name), snapshot.F("Out", &r.Out), snapshot.F("Size", &r.Size)}
	})
	snapshot.Declare(c, func(r *builder.Cursor) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Block", &r.Block),
			snapshot.F("Before", &r.Before),
			snapshot.F("Focus", &r.Focus),
			snapshot.F("Handles", &r.Handles),
			snapshot.F("Builders", &r.Builders),
			snapshot.F("Builder", &r.Builder),
			snapshot.F("Awaited", &r.Awaited),
		}
	})
	snapshot.Declare(c, func(r *builder.Place) snapshot.Fields {
		return snapshot.Fields{snapshot.F("Block", &r.Block), snapshot.F("Before", &r.Before)}
	})
	snapshot.Declare(c, func(r *builder.Object) snapshot.Fields {
		return snapshot.Fields{
			snapshot.F("Value", &r.Value),
			snapshot.F("Type", &r.Type),
			snapshot.F("IsList", &r.IsList),
			snapshot.F("Items", &r.Items),
			snapshot.F("Literal", &r.Literal),
		}
	})
	snapshot.DeclareMap[builder.Object](c)
	snapshot.DeclareMap[builder.Place](c)
	snapshot.DeclareList[*ir.Placeholder](c)
}
