package session

import (
	"slices"
	"strings"
)

// A Locator is all that a front end knows of where a cell stands.
type Locator struct {
	// ID is "" if the client sends none. The cell is then new input, below all the others.
	ID string
	// Page has the cells from top to bottom, or is nil if the client does not send it.
	Page []PageCell
	// Deleted has the ids of cells that have been deleted or cut since the last request.
	Deleted []string
	// Queued says that the request was already waiting when the one before was answered. It then
	// comes next on the page, as in Run All.
	Queued bool
}

// A PageCell is a cell as the page shows it now.
type PageCell struct {
	ID   string
	Code bool // and not Markdown or raw text
	Text string
}

// A Placement is what is uncertain about a cell's place. All is certain when the page is sent. Each
// list has only cells that build something, since the place of the others does not matter.
type Placement struct {
	// Unsure are the cells that may be above it or below.
	Unsure []*Cell
	// Below are the cells that were below it when it last ran, and are taken to be so still.
	Below []*Cell
	// Skipped are the cells that were between it and the one it was queued behind, and are now left out.
	Skipped []*Cell
	// Overtaken are the cells that it now turns out to be above, although the cells queued before it saw them.
	Overtaken []*Cell
	// Unseen are the cells above the first of the queue, which may have been deleted since they ran.
	Unseen []*Cell
}

// A page is the order of the cells that have been run, as far as it is known.
type page struct {
	byID  map[string]*Cell // also those that have left the page, since a deletion can be undone
	order []*Cell
	queue []*Cell // the latest cell, and those that it was queued behind
	// goesOn says that the queue began just below the cell that was run before it.
	goesOn bool
	// hasFailed says that the latest cell failed. Jupyter then drops those behind it, so we have not seen them.
	hasFailed bool
	// hasSeenAll says that a queue has run from the first cell to the last, so a new cell has been inserted somewhere.
	hasSeenAll bool
	isSent     bool // a client sends the page, so a request without it is from a console
}

// place returns the cell that a request is for, and those above it.
func (p *page) place(at Locator) (cell *Cell, above []*Cell, placement Placement) {
	cell = p.byID[at.ID]
	if cell == nil {
		cell = &Cell{id: at.ID}
	}
	if at.ID != "" {
		p.byID[at.ID] = cell
	}
	isOnPage := slices.ContainsFunc(at.Page, func(c PageCell) bool { return c.ID == at.ID })
	switch {
	case at.ID != "" && isOnPage:
		p.follow(at)
	case at.ID == "" || p.isSent:
		p.remove(cell)
		p.order = append(p.order, cell)
	default:
		placement = p.infer(at, cell)
	}
	p.hasFailed = false
	return cell, p.order[:slices.Index(p.order, cell)], placement
}

// follow takes the order from the page.
func (p *page) follow(at Locator) {
	p.isSent = true
	p.order = nil
	for _, shown := range at.Page {
		cell := p.byID[shown.ID]
		// Jupyter does not run an empty cell, so this is the only word that we get of one.
		isEmpty := !shown.Code || strings.TrimSpace(shown.Text) == ""
		switch {
		case cell == nil:
		case isEmpty && shown.ID != at.ID:
			delete(p.byID, shown.ID)
		default:
			cell.unplaced = false
			p.order = append(p.order, cell)
		}
	}
}

func (p *page) remove(cells ...*Cell) {
	p.order = slices.DeleteFunc(p.order, func(c *Cell) bool { return slices.Contains(cells, c) })
}

// infer works the order out from what has arrived so far.
func (p *page) infer(at Locator, cell *Cell) (placement Placement) {
	wasCut := slices.Contains(at.Deleted, at.ID) && slices.Contains(p.order, cell)
	for _, id := range at.Deleted {
		p.remove(p.byID[id])
	}
	p.queue = slices.DeleteFunc(p.queue, func(c *Cell) bool { return !slices.Contains(p.order, c) })
	if at.Queued && len(p.queue) > 0 && !slices.Contains(p.queue, cell) {
		placement = p.placeBehindQueue(cell)
	} else {
		placement = p.placeAlone(cell, wasCut)
	}
	if p.queue[0] == p.order[0] {
		return placement // a run from the top passes every cell that is above this one
	}
	for _, other := range building(p.order) {
		inQueue := slices.Contains(p.queue, other)
		if !inQueue && (other.unplaced || p.queue[0].unplaced) {
			placement.Unsure = append(placement.Unsure, other)
		}
	}
	return placement
}

// placeAlone places a cell that came by itself, or first in a queue.
func (p *page) placeAlone(cell *Cell, wasCut bool) (placement Placement) {
	if len(p.queue) > 1 && !p.hasFailed && slices.Equal(p.queue, p.order) {
		p.hasSeenAll = true
	}
	latest := -1 // where the cell that was run before stands
	if len(p.queue) > 0 {
		latest = slices.Index(p.order, p.queue[len(p.queue)-1])
	}
	p.queue = []*Cell{cell}
	i := slices.Index(p.order, cell)
	if i < 0 {
		// Someone who works down the page comes to a new cell from the last one. Any other new cell may be anywhere.
		cameFromTheEnd := latest < 0 || len(building(p.order[latest+1:])) == 0
		cell.unplaced = len(building(p.order)) > 0 && (wasCut || p.hasSeenAll || !cameFromTheEnd)
		i = len(p.order)
		p.order = append(p.order, cell)
	}
	if i > 0 {
		placement.Below = building(p.order[i+1:])
	}
	p.goesOn = i == latest+1
	return placement
}

// placeBehindQueue places a cell right after the one before it in the queue.
func (p *page) placeBehindQueue(cell *Cell) (placement Placement) {
	first := slices.Index(p.order, p.queue[0])
	last := slices.Index(p.order, p.queue[len(p.queue)-1])
	i := slices.Index(p.order, cell)
	switch {
	case i < 0 || cell.unplaced:
		p.remove(cell)
		last = slices.Index(p.order, p.queue[len(p.queue)-1])
		p.order = slices.Insert(p.order, last+1, cell)
	case i > last:
		// Those in between have been deleted, or have moved. If they come later in the queue, they get a place then.
		placement.Skipped = building(p.order[last+1 : i])
		p.order = slices.Delete(p.order, last+1, i)
	default:
		// The queue began higher up than we knew.
		placement.Overtaken = building(p.order[i:first])
		p.remove(p.queue...)
		p.order = slices.Insert(p.order, i, p.queue...)
	}
	isAnchored := i >= 0 && !cell.unplaced
	cell.unplaced = false
	if isAnchored {
		p.queue[0].unplaced = false
	}
	if len(p.queue) == 1 && !p.goesOn {
		placement.Unseen = building(p.order[:slices.Index(p.order, p.queue[0])])
	}
	p.queue = append(p.queue, cell)
	return placement
}

// building returns those of some cells that have a part in making the module.
func building(cells []*Cell) []*Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c *Cell) bool { return !c.builds() })
}

// nearest returns a cell if it has been run, or else the nearest above it that has, or nil.
func (p *page) nearest(at Locator) *Cell {
	end := slices.IndexFunc(at.Page, func(c PageCell) bool { return c.ID == at.ID })
	if end < 0 {
		return p.byID[at.ID]
	}
	for _, shown := range slices.Backward(at.Page[:end+1]) {
		cell := p.byID[shown.ID]
		if cell != nil && len(cell.commands) > 0 {
			return cell
		}
	}
	return nil
}
