package kernel

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/google/uuid"
)

// protocolVersion is the version of Jupyter's messaging protocol that is spoken.
const protocolVersion = "5.3"

// A Channel is one of the protocol's conversations.
type Channel string

// The channels.
const (
	Shell   Channel = "shell"   // requests that take turns, and their replies
	Control Channel = "control" // requests that do not wait
	Stdin   Channel = "stdin"   // the kernel's questions, and their answers
	IOPub   Channel = "iopub"   // what every client is told
)

// A Message has its parts still in JSON. As JSON itself, it is what JupyterLab calls a message.
type Message struct {
	Channel  Channel         `json:"channel"`
	Header   json.RawMessage `json:"header"`
	Parent   json.RawMessage `json:"parent_header"`
	Metadata json.RawMessage `json:"metadata"`
	Content  json.RawMessage `json:"content"`
	// Route is the transport's own. A reply has the route of its request.
	Route [][]byte `json:"-"`
}

// A header says what a message is and who sent it.
type header struct {
	ID       string `json:"msg_id"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Type     string `json:"msg_type"`
	Version  string `json:"version"`
}

// A request is a message that has been received.
type request struct {
	Message
	kind    string
	arrived time.Time
}

// parentID returns the id of the message that r answers, or "".
func (r *request) parentID() string {
	var parent header
	_ = json.Unmarshal(r.Parent, &parent) // what cannot be read names no parent
	return parent.ID
}

// publish sends a message to every client. The parent, which may be nil, is the request that caused it.
func publish[T any](k *Kernel, parent *request, kind string, content T) {
	send(k, IOPub, parent, kind, content)
}

// send gives a message to the transport, and returns its id.
func send[T any](k *Kernel, channel Channel, parent *request, kind string, content T) string {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(content); err != nil {
		k.log.Printf("could not send %s: %v", kind, err)
		return ""
	}
	h := header{
		ID:       uuid.NewString(),
		Session:  k.session,
		Username: "irlab",
		Date:     time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
		Type:     kind,
		Version:  protocolVersion,
	}
	m := Message{Channel: channel, Parent: json.RawMessage("{}"), Metadata: json.RawMessage("{}"), Content: body.Bytes()}
	m.Header, _ = json.Marshal(h) // strings cannot fail
	if parent != nil {
		m.Parent = parent.Header // whole, with any fields that we do not know
		m.Route = parent.Route
	}
	k.transmit(m)
	return h.ID
}
