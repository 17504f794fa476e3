// Package wire has the wire format of Jupyter's messaging protocol, and its connection files.
package wire

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-zeromq/zmq4"
	"github.com/google/uuid"
)

// ProtocolVersion is the version of the messaging protocol that is spoken.
const ProtocolVersion = "5.3"

// A Header says what a message is and who sent it.
type Header struct {
	ID       string `json:"msg_id"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Type     string `json:"msg_type"`
	Version  string `json:"version"`
}

// A Message is one that was received, with its parts still in JSON.
type Message struct {
	Header
	Route                     [][]byte // where a reply goes
	Parent, Metadata, Content json.RawMessage

	rawHeader json.RawMessage // goes back whole as the parent, with any fields that we do not know
}

// ParentID returns the id of the message that m answers, or "".
func (m *Message) ParentID() string {
	var parent Header
	_ = json.Unmarshal(m.Parent, &parent) // what cannot be read names no parent
	return parent.ID
}

// A Session signs messages and checks their signatures. With an empty key it does neither.
type Session struct {
	id  string
	key []byte
}

// NewSession returns a session with a fresh id.
func NewSession(key string) *Session { return &Session{uuid.NewString(), []byte(key)} }

var delimiter = []byte("<IDS|MSG>")

func (s *Session) sign(parts [][]byte) []byte {
	if len(s.key) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, s.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// Decode checks and reads the frames of a message. Binary buffers are dropped.
func (s *Session) Decode(frames [][]byte) (*Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return bytes.Equal(frame, delimiter) })
	if at < 0 || len(frames) < at+6 {
		return nil, errors.New("it lacks some of its parts")
	}
	signature, parts := frames[at+1], frames[at+2:at+6]
	if len(s.key) > 0 && !hmac.Equal(signature, s.sign(parts)) {
		return nil, errors.New("its signature is wrong")
	}
	m := &Message{Route: frames[:at:at], rawHeader: parts[0], Parent: parts[1], Metadata: parts[2], Content: parts[3]}
	if err := json.Unmarshal(m.rawHeader, &m.Header); err != nil {
		return nil, fmt.Errorf("its header cannot be read: %w", err)
	}
	return m, nil
}

// An Envelope is all of an outgoing message but its content.
type Envelope struct {
	Type     string
	Route    [][]byte        // a client's identity, or a topic
	Parent   *Message        // may be nil
	Metadata json.RawMessage // may be nil
}

// Send signs and sends a message, and returns its id.
func Send[T any](s *Session, socket zmq4.Socket, e Envelope, content T) (string, error) {
	id := uuid.NewString()
	header, err := json.Marshal(Header{id, s.id, "irlab", time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"), e.Type, ProtocolVersion})
	if err != nil {
		return "", err
	}
	var body bytes.Buffer
	enc := json.NewEncoder(&body)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(content); err != nil {
		return "", err
	}
	parts := [][]byte{header, []byte("{}"), []byte("{}"), body.Bytes()}
	if e.Parent != nil {
		parts[1] = e.Parent.rawHeader
	}
	if e.Metadata != nil {
		parts[2] = e.Metadata
	}
	return id, socket.SendMulti(zmq4.NewMsgFrom(slices.Concat(e.Route, [][]byte{delimiter, s.sign(parts)}, parts)...))
}
