package literal

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestPythonAndJSONReadAlike(t *testing.T) {
	for text, want := range map[string]string{
		`[{'a': True, "b": None,},]`:   `[{"a": true, "b": null}]`,
		`({u'a': 'it\'s "石"'},)`:       `[{"a": "it's \"石\""}]`,
		`['\x41\U0001F600', "\x41\d"]`: `["A😀", "\\x41\\d"]`,
		`['open`:                       ``,
		`[a]`:                          ``,
		`'a'`:                          ``,
	} {
		if got, _, err := Read(text, false); string(got) != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func FuzzReadLeavesSoundJSONAsItIs(f *testing.F) {
	f.Add(`{"a": ["b\\", "\"\"\"", "<`+"`"+`'", 1e3, null, {"True": ""}]}`, true)
	f.Add(`{'a': [True,],`, true)
	f.Fuzz(func(t *testing.T, text string, mayClose bool) {
		value, _, err := Read(text, mayClose)
		if err == nil && !json.Valid(value) {
			t.Errorf("got %s", value)
		}
		if json.Valid([]byte(text)) && strings.ContainsAny(text[:1], "{[") && (err != nil || compact(value) != compact([]byte(text))) {
			t.Errorf("got %s, %v", value, err)
		}
	})
}

func compact(value json.RawMessage) string {
	text, _ := json.Marshal(value)
	return string(text)
}
