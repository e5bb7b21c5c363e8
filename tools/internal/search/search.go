package search

import (
	"context"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cairn/cairn/tools/internal/files"
)

// batchSize files go to a worker at a time, which makes the cost of handing over small.
const batchSize = 32

// File is what was found in one file.
type File struct {
	Path string
	// Said is what the caller knows of its encoding, and Encoding is what it was searched in.
	Said     files.Said
	Encoding files.Encoding
	// Count is how many lines match, and Lines are the first of them.
	Count int
	Lines []Line
	// NotUTF8 says that the pattern's characters beyond ASCII had no chance here.
	NotUTF8 bool
	// Err says why the file was not searched to its end.
	Err error
}

// Line is a matching line, or a window on a long one.
type Line struct {
	Number int
	Text   string
}

type batch struct {
	files []File
	done  chan struct{}
}

// Search scans paths on every core, and calls found for each in order. At least the first keep
// matching lines come with their text, and the rest are counted.
func (p *Pattern) Search(ctx context.Context, paths iter.Seq[string], said func(path string) files.Said, keep int, found func(File)) {
	workers := runtime.GOMAXPROCS(0)
	work, ordered := make(chan batch, 4*workers), make(chan batch, 16*workers)
	var kept atomic.Int64
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		defer close(work)
		defer close(ordered)
		var files []File
		send := func() {
			b := batch{files, make(chan struct{})}
			ordered <- b
			work <- b
			files = make([]File, 0, batchSize)
		}
		for path := range paths {
			files = append(files, File{Path: path, Said: said(path)})
			if len(files) == batchSize {
				send()
			}
		}
		send()
	})
	for range workers {
		running.Go(func() {
			s := scanner{Pattern: p}
			for b := range work {
				for i := range b.files {
					b.files[i].Err = s.scan(ctx, &b.files[i], keep-int(kept.Load()))
				}
				close(b.done)
			}
		})
	}
	for b := range ordered {
		<-b.done
		for _, file := range b.files {
			kept.Add(int64(len(file.Lines)))
			found(file)
		}
	}
}
