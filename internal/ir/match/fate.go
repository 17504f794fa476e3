package match

import "irlab/internal/ir"

// A Fate is what became of one instruction.
type Fate struct {
	Kind     string // add, delete, replace, move or change
	Old, New int    // its indices, or None. For a replacement, New is what took its place, unless that is a constant
	What     string // the instruction as it was, or as it was added
	From, To string // blocks; either may be ""
	Outcome  string // a phrase that goes on from Kind, or ""
}

// Fates returns what became of the instructions that did not stay as they were, and then those that are new.
func (p *Pairs) Fates() []Fate {
	replacements := p.replacements()
	var fates []Fate
	for old := range p.Before.Values {
		was := &p.Before.Values[old]
		if was.Kind != Instr {
			continue
		}
		fate := Fate{Old: old, New: p.Forward[old], What: was.Brief, From: p.Before.Values[was.Block].Ref}
		by, replaced := replacements[old]
		switch {
		case fate.New != None:
			p.describeSurvivor(&fate)
		case replaced:
			fate.Kind = "replace"
			fate.New = by.local
			fate.Outcome = "its users now take " + by.text
		default:
			fate.Kind = "delete"
		}
		if fate.Kind != "" {
			fates = append(fates, fate)
		}
	}
	for now := range p.After.Values {
		if is := &p.After.Values[now]; is.Kind == Instr && p.Backward[now] == None {
			fates = append(fates, Fate{Kind: "add", Old: None, New: now, What: is.Brief, To: p.After.Values[is.Block].Ref})
		}
	}
	return fates
}

// describeSurvivor fills in the fate of an instruction that is still there. It leaves no Kind if nothing happened to it.
func (p *Pairs) describeSurvivor(fate *Fate) {
	was := &p.Before.Values[fate.Old]
	is := &p.After.Values[fate.New]
	if !p.Unchanged(fate.Old) {
		fate.Kind = "change"
		fate.Outcome = "it became " + is.Brief
		if was.Brief == is.Brief {
			fate.Outcome = "its metadata, attributes or operands' definitions changed"
		}
		if was.op != is.op {
			fate.Kind = "replace"
		}
	}
	if p.Forward[was.Block] == is.Block {
		return
	}
	fate.To = p.After.Values[is.Block].Ref
	if fate.Kind != "replace" {
		fate.Kind = "move"
	}
	if p.Forward[was.Block] == None && fate.Outcome == "" {
		fate.Outcome = "block " + fate.From + " is no more"
	}
}

// replacements finds, for each instruction that is gone, what all its surviving users now have in its place.
func (p *Pairs) replacements() map[int]operand {
	found := map[int]operand{}
	disputed := map[int]bool{}
	for user, partner := range p.Forward {
		if partner == None {
			continue
		}
		was := &p.Before.Values[user]
		is := &p.After.Values[partner]
		// A user that has been rewritten in other ways too may use something else altogether.
		if was.op != is.op || len(was.operands) != len(is.operands) || was.op == ir.OpPhi && !p.sameEdges(was, is) {
			continue
		}
		for i, old := range was.operands {
			if old.local == None || p.Forward[old.local] != None || !p.othersStay(was, is, i) {
				continue
			}
			earlier, seen := found[old.local]
			disputed[old.local] = disputed[old.local] || seen && earlier != is.operands[i]
			found[old.local] = is.operands[i]
		}
	}
	for old, isDisputed := range disputed {
		if isDisputed {
			delete(found, old)
		}
	}
	return found
}

// othersStay reports whether all operands but one are as they were, or are themselves gone.
func (p *Pairs) othersStay(was, is *Value, except int) bool {
	for i, old := range was.operands {
		gone := old.local != None && p.Forward[old.local] == None
		if i != except && !gone && !p.sameOperand(old, is.operands[i]) {
			return false
		}
	}
	return true
}

func (p *Pairs) sameEdges(was, is *Value) bool {
	for i := 1; i < len(was.operands); i += 2 {
		if !p.sameOperand(was.operands[i], is.operands[i]) {
			return false
		}
	}
	return true
}
