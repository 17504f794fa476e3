package kernel

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// thisSession is the number of the only session whose history a kernel has.
const thisSession = 1

// A historyItem is a cell that was run.
type historyItem struct {
	Line          int
	Input, Output string
	withOutput    bool
}

// MarshalJSON writes [session, line, input] or [session, line, [input, output]].
func (h historyItem) MarshalJSON() ([]byte, error) {
	if h.withOutput {
		return json.Marshal([]any{thisSession, h.Line, []string{h.Input, h.Output}})
	}
	return json.Marshal([]any{thisSession, h.Line, h.Input})
}

type historyRequest struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"` // 0 is the present one, and -1 the one before
	Start   int    `json:"start"`
	Stop    int    `json:"stop"` // the first line not wanted; 0 for no end
	N       *int   `json:"n"`
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

type historyReply struct {
	outcome
	History []historyItem `json:"history"`
}

func (k *Kernel) searchHistory(req historyRequest) historyReply {
	wanted := func(historyItem) bool { return true }
	switch {
	case req.Access == "range":
		req.N = nil
		wanted = func(h historyItem) bool {
			return (req.Session == 0 || req.Session == thisSession) && h.Line >= req.Start && (req.Stop == 0 || h.Line < req.Stop)
		}
	case req.Access == "search" && req.Pattern != "":
		glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(req.Pattern))
		pattern, err := regexp.Compile("(?s)^" + glob + "$")
		wanted = func(h historyItem) bool { return err == nil && pattern.MatchString(h.Input) }
	}
	found := []historyItem{}
	seen := map[string]bool{}
	for _, h := range slices.Backward(k.history) {
		if req.N != nil && len(found) >= *req.N {
			break
		}
		if wanted(h) && !seen[h.Input] {
			h.withOutput = req.Output
			seen[h.Input] = req.Unique
			found = append(found, h)
		}
	}
	slices.Reverse(found)
	return historyReply{ok, found}
}
