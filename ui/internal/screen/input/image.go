package input

import (
	"context"
	"errors"
	"os"

	"github.com/cairn/cairn/ui/internal/screen/clipboard"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// pasteImage saves the clipboard's image as a file, and names that in the text as any attachment is named.
func (p *Pane) pasteImage() {
	p.Host.Background(func(ctx context.Context) func() {
		image, err := clipboard.Image(ctx)
		return func() {
			if !p.Host.OK(err) {
				return
			}
			path, err := p.saveImage(image)
			if p.Host.OK(err) {
				p.Pasted(path)
				p.text.InsertChip(words.Say("[image]"), ` @"`+path+`" `)
			}
		}
	})
}

func (p *Pane) saveImage(image []byte) (path string, err error) {
	if p.images == "" {
		p.images, err = os.MkdirTemp("", "cairn-images-")
		if err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp(p.images, "*.png")
	if err != nil {
		return "", err
	}
	_, err = file.Write(image)
	return file.Name(), errors.Join(err, file.Close())
}

// Close removes the files of pasted images. The conversation has its own copy of those that were sent.
func (p *Pane) Close() error { return os.RemoveAll(p.images) }
