package commands

import (
	"irlab/internal/base/diag"
	"irlab/session"
)

// ownText returns a text that the user has written for a pass or an analysis.
func (c *call) ownText(name string) (*diag.Source, error) {
	c.outside++
	h, path := c.find(name)
	return h.ReadText(path)
}

// LatestOwnPass returns the pass that was last written in the session, or nil.
func (l *Lab) LatestOwnPass() *Submission { return nil }

func (c *call) passStats() []session.PassStats {
	if c.session.State.Pass == nil {
		return nil
	}
	return c.session.State.Pass.Stats
}
