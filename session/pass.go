package session

// A PassState is a pass in progress, or the latest one. It never changes; a step makes a new one.
type PassState struct{}
