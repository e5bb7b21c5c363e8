package input

import (
	"fmt"
	"testing"
)

func BenchmarkCompletionAmong100000Files(b *testing.B) {
	files := make([]string, 100_000)
	for i := range files {
		files[i] = fmt.Sprintf("services/team%d/internal/handlers/request_handler_%d.go", i%300, i)
	}
	for b.Loop() {
		rank(files, "hand99", mostMatches)
	}
}
