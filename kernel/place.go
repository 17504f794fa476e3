package kernel

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"irlab/session"
)

// A place is what is known of where a request's cell stands. A console and nbconvert say nothing.
type place struct {
	ID      string   `json:"cellId"`
	Deleted []string `json:"deletedCells"` // from JupyterLab, and not from VS Code
	// Page has every cell, from the top down. Our extension adds it; see web/extension/page.js.
	Page []pageCell `json:"irlabPage"`
	// Batch is the same for the cells of one "Run all". The extension adds that too.
	Batch string `json:"irlabBatch"`
	// Queued says that the cell was sent together with the one before, and so stands below it.
	Queued bool `json:"-"`
}

type pageCell struct {
	ID   string `json:"id"`
	Code bool   `json:"code"`
	Text string `json:"text"`
}

func (k *Kernel) placeOf(r *request) place {
	var p place
	if json.Unmarshal(r.Metadata, &p) != nil {
		p = place{} // half a page would mislead
	}
	p.Queued = r == k.follower
	return p
}

// quickestHand is less than a person needs to pick another cell and run it. Cells that were run
// one by one wait in the queue too while the kernel is busy, but in any order.
const quickestHand = 250 * time.Millisecond

// findFollower looks for a cell that was sent together with r. It must be called before r is
// answered: what a client sends once it has the reply says nothing about the page.
func (k *Kernel) findFollower(ctx context.Context, r *request, p place) {
	isCell := func(next *request) bool { return next.kind == "execute_request" }
	orderUnknown := p.ID != "" && p.Page == nil
	if orderUnknown && !slices.ContainsFunc(k.shell.waiting(), isCell) {
		k.shell.awaitMore(ctx) // a quick cell is done before the next has arrived
	}
	k.follower = nil
	waiting := k.shell.waiting()
	if i := slices.IndexFunc(waiting, isCell); i >= 0 && waiting[i].arrived.Sub(r.arrived) < quickestHand {
		k.follower = waiting[i]
	}
}

func (p place) locator() session.Locator {
	at := session.Locator{ID: p.ID, Deleted: p.Deleted, Queued: p.Queued}
	for _, c := range p.Page {
		at.Page = append(at.Page, session.PageCell(c))
	}
	return at
}
