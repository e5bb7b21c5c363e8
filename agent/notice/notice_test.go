package notice

import (
	"errors"
	"io/fs"
	"testing"
)

func TestAMessageKeepsItsPartsAndItsCause(t *testing.T) {
	m := New("step %d: %w", 3, New("%s: %w", "a.go", fs.ErrNotExist))
	if got := m.Error(); got != "step 3: a.go: file does not exist" {
		t.Error(got)
	}
	if m.ID != "step %d: %w" || m.Args[0] != 3 || !errors.Is(m, fs.ErrNotExist) {
		t.Errorf("%#v", m)
	}
}
