package catalog

import "testing"

func TestEveryRowIsSound(t *testing.T) {
	for _, row := range rows("") {
		m := parse(row)
		if _, found := Find(m.Provider, m.Name); !found || m.Window < 1000 || m.Tiers[0].Above != 0 || m.Tiers[0].Input < 0 {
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

func TestANewNameTakesAfterItsFamily(t *testing.T) {
	for name, want := range map[string]int{"glm-9": 1_000_000, "zai/GLM-5.9-air": 1_000_000, "claude-opus-9-1-thinking": 1_000_000,
		"claude-opus-4-5-thinking": 200_000, "qwen9-max": 1_000_000, "qwen9:8b": 0, "qwen3-coder": 0, "heron-2": 0, "7": 0, "glm": 0} {
		if m, _ := Predecessor(name); m.Window != want {
			t.Errorf("%s takes after %+v", name, m)
		}
	}
}
