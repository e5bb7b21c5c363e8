package document

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"
)

// A parser cannot be stopped from outside, and a small file can make it spin or fill the memory.
// So it runs in a process of its own: this program, started again under another name.

const (
	readerName = "cairn-document-reader"
	maxText    = 32 << 20
	maxMemory  = 400 << 20
	// maxPause is the time for one page or one notebook, and maxTime for all pages.
	maxPause, maxTime = 10 * time.Second, 2 * time.Minute
)

// A parser calls progressed whenever it begins a page.
type parser func(data []byte, progressed func()) (string, error)

// init takes the place of main, so that any program which uses the tools can be the reader.
func init() {
	if len(os.Args) == 2 && os.Args[0] == readerName {
		if err := serve(map[string]parser{"pdf": pdfText, "notebook": notebookText}[os.Args[1]]); err != nil {
			fail(err)
		}
		os.Exit(0)
	}
}

// apart returns the text that the parser for a kind of document finds in data.
func apart(ctx context.Context, kind string, data []byte) (text string, err error) {
	self := "/proc/self/exe" // still this program after its file has been replaced
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return "", err
		}
	}
	var out, complaint strings.Builder
	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Env = []string{readerName, kind}, []string{"GOTRACEBACK=none"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(data), &out, &complaint
	err = cmd.Run()
	switch firstLine, _, _ := strings.Cut(complaint.String(), "\n"); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && firstLine != "":
		return "", fmt.Errorf("%.200s", firstLine)
	}
	return out.String(), err
}

// serve turns the standard input into text. It keeps its own limits, so the process ends even if its parent is killed.
func serve(parse parser) (err error) {
	debug.SetMemoryLimit(maxMemory * 3 / 4) // so that garbage does not count
	stalled := time.AfterFunc(maxPause, func() { fail(fmt.Errorf("a part of it takes over %v to read", maxPause)) })
	time.AfterFunc(maxTime, func() { fail(fmt.Errorf("it takes over %v to read", maxTime)) })
	go watchMemory()
	defer func() {
		if value := recover(); value != nil { // the PDF library reports damage by panicking
			err = fmt.Errorf("%v", value)
		}
	}()

	out := os.Stdout
	os.Stdout = nil // what a library prints is not the document's text
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	text, err := parse(data, func() { stalled.Reset(maxPause) })
	if err != nil {
		return err
	}
	if len(text) > maxText {
		return fmt.Errorf("it has over %d MB of text", maxText>>20)
	}
	_, err = out.WriteString(text)
	return err
}

func watchMemory() {
	live := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		metrics.Read(live)
		if live[0].Value.Uint64() > maxMemory {
			fail(fmt.Errorf("it takes over %d MB of memory to read", maxMemory>>20))
		}
	}
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}
