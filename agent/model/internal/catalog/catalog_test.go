package catalog

import "testing"

func TestEveryRowIsSound(t *testing.T) {
	for row := range rows("") {
		m := parse(row)
		if _, found := Find(m.Provider, m.Name); !found || m.Window < 1000 || m.CachedPrice > m.InputPrice || m.InputPrice < 0 {
			t.Errorf("%q reads as %+v", row, m)
		}
	}
}

func TestANameMayLeaveOutOnlyADate(t *testing.T) {
	for name, want := range map[string]bool{"claude-haiku-4-5": true, "claude-haiku": false, "": false} {
		if _, found := Find("anthropic", name); found != want {
			t.Errorf("%q: found is %v", name, found)
		}
	}
}
