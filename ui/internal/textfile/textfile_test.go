package textfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileAsPeopleSaveItIsTheSameTextOrAClearError(t *testing.T) {
	const clean = "鹭\nb<nil>"
	for saved, want := range map[string]string{
		"鹭\nb": clean, "\ufeff鹭\r\nb": clean, "鹭\rb": clean, "\xff\xfe\x6d\x9e\r\x00\n\x00b\x00": clean,
		"\xf0\xd8\nb": "save it as UTF-8", strings.Repeat("a", MaxSize+1): "at most 1 MB",
	} {
		path := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(Read(path)); !strings.Contains(got, want) {
			t.Errorf("%.20q gave %.200q", saved, got)
		}
	}
}
