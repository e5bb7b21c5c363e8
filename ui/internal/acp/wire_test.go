package acp

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzALineIsPassedOnOrAnswered(f *testing.F) {
	for _, line := range []string{`{"id":1,"method":"x"}`, `{"id":{},"method":"x"}`, `{"id":"a","error":1}`, `[]`, `{"id":`} {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var answered, passed bytes.Buffer
		newWire(&answered).pass(bytes.Clone(line), &passed)
		if (answered.Len() == 0) == (passed.Len() == 0) || !json.Valid(append(answered.Bytes(), passed.Bytes()...)) {
			t.Errorf("answered %q, and passed on %q", &answered, &passed)
		}
	})
}
