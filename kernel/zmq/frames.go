package zmq

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"irlab/kernel"
)

// A key signs messages and checks their signatures. An empty one does neither.
type key []byte

// delimiter stands between a message's route and its signature.
var delimiter = []byte("<IDS|MSG>")

func (k key) sign(parts [][]byte) []byte {
	if len(k) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, k)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// decode checks and reads the frames of a message. Binary buffers are dropped.
func (k key) decode(frames [][]byte) (kernel.Message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return bytes.Equal(frame, delimiter) })
	if at < 0 || len(frames) < at+6 {
		return kernel.Message{}, errors.New("it lacks some of its parts")
	}
	signature := frames[at+1]
	parts := frames[at+2 : at+6]
	if len(k) > 0 && !hmac.Equal(signature, k.sign(parts)) {
		return kernel.Message{}, errors.New("its signature is wrong")
	}
	return kernel.Message{Route: frames[:at:at], Header: parts[0], Parent: parts[1], Metadata: parts[2], Content: parts[3]}, nil
}

// encode signs a message, and returns its frames.
func (k key) encode(m kernel.Message) [][]byte {
	parts := [][]byte{m.Header, m.Parent, m.Metadata, m.Content}
	return slices.Concat(m.Route, [][]byte{delimiter, k.sign(parts)}, parts)
}
