package report

import (
	"testing"

	"github.com/cairn/cairn/ui/internal/view/words"
)

func TestAReasonDoesNotRepeatItsVerdictAndListsNamesAsTheLanguageDoes(t *testing.T) {
	t.Cleanup(func() { words.Use(words.English) })
	for language, want := range map[string]string{
		words.English: "the check fails with a_test.go, b_test.go put back",
		words.Chinese: "恢复 a_test.go、b_test.go 后检查失败",
	} {
		words.Use(language)
		if got := Why("tests changed: the check fails with a_test.go, b_test.go put back"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
