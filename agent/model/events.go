package model

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
)

// eventFilter rewrites a response as nothing but data lines. Unfiltered, go-openai gives up after
// 150 keep-alives, loses an error that follows one, and cannot tell [DONE] from a cut.
type eventFilter struct {
	lines   *bufio.Scanner
	pending bytes.Buffer
	started bool
	// done is set once the server has said that the reply is complete.
	done bool
}

func (f *eventFilter) Read(p []byte) (int, error) {
	for f.pending.Len() == 0 {
		event, err := f.next()
		if err != nil {
			return 0, err
		}
		// An array is passed through whole, where go-openai would pick an error apart and drop its cause.
		f.pending.WriteString("data: [")
		f.pending.Write(event)
		f.pending.WriteString("]\n")
	}
	return f.pending.Read(p)
}

// next returns an event as soon as its data is whole, since some servers leave out the blank line after it.
func (f *eventFilter) next() ([]byte, error) {
	var data []byte
	for !f.done && f.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(f.lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 && len(data) > 0 {
			return data, nil
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		switch string(field) {
		case "", "event", "id", "retry":
		case "data":
			f.done = string(value) == "[DONE]"
			if f.done || len(value) == 0 {
				break
			}
			f.started = true
			if data == nil && json.Valid(value) {
				return value, nil
			}
			data = append(data, value...)
			if len(data) > maxReply {
				return nil, tooLarge()
			}
		case "error":
			return nil, refusal(0, nil, value)
		default:
			if !f.started || line[0] == '{' {
				return f.document(line)
			}
		}
	}
	if len(data) > 0 && f.err() == nil {
		return data, nil
	}
	return nil, cmp.Or(f.err(), io.EOF)
}

// document reads the rest as one JSON value, which is how a server that ignores "stream" answers.
func (f *eventFilter) document(first []byte) ([]byte, error) {
	whole := slices.Clone(first)
	for f.lines.Scan() {
		whole = append(append(whole, '\n'), f.lines.Bytes()...)
		if len(whole) > maxReply {
			return nil, tooLarge()
		}
	}
	if err := f.err(); err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, whole); err != nil {
		if whole[0] == '{' || len(whole) < len("data:") && whole[0] == 'd' {
			return nil, io.EOF // cut short
		}
		notAPI := refusal(0, nil, whole[:min(len(whole), maxErrorBody)])
		notAPI.kind = foreign
		return nil, notAPI
	}
	f.done = !f.started
	return compact.Bytes(), nil
}

func (f *eventFilter) err() error {
	if errors.Is(f.lines.Err(), bufio.ErrTooLong) {
		return tooLarge()
	}
	return f.lines.Err()
}

// unwrapped undoes the filter's wrapping of the events that go-openai receives.
func unwrapped(receive func() ([]byte, error)) func() ([]byte, error) {
	return func() ([]byte, error) {
		wrapped, err := receive()
		if err != nil {
			return nil, err
		}
		return wrapped[1 : len(wrapped)-1], nil
	}
}

// decodeEvent leaves a field of an unexpected type at its zero value.
func decodeEvent(raw []byte, event any) *failure {
	err := json.Unmarshal(raw, event)
	if _, broken := errors.AsType[*json.SyntaxError](err); broken {
		return &failure{kind: dropped, words: "the server sent something that is not JSON: " + string(raw)}
	}
	if raw[0] == '[' || raw[0] == '"' {
		return refusal(0, nil, raw)
	}
	return nil
}
