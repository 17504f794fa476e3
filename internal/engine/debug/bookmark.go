package debug

import "context"

// A Bookmark is a place in a run, to which it can be brought again.
type Bookmark struct {
	position uint64
	atEnd    bool
}

// Bookmark returns where the run stands.
func (r *Run) Bookmark() Bookmark {
	if r.machine == nil || r.ending != nil {
		return Bookmark{atEnd: true}
	}
	return Bookmark{position: r.now}
}

// Suspend frees the run's machine, and keeps the recording from which ReturnTo makes another.
func (r *Run) Suspend() {
	if r.abandon != nil {
		r.abandon()
	}
	r.abandon = nil
	r.resume = nil
	r.machine = nil
}

// ReturnTo brings the run to a bookmark, if it is elsewhere or suspended. Attach must follow it.
func (r *Run) ReturnTo(ctx context.Context, b Bookmark) error {
	if r.machine != nil && r.Bookmark() == b {
		return nil
	}
	r.trail = nil
	r.console.Warn = nil // the user has had the warnings of this stretch
	if b.atEnd && r.recorded != nil {
		r.Suspend() // Attach goes to the end, and sees that it is the same one
		return nil
	}
	if err := r.seek(ctx, b.position); err != nil {
		return err
	}
	return ctx.Err()
}
