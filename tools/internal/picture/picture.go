// Package picture makes an image fit to be shown to a model.
package picture

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for Decode
	"image/jpeg"
	"image/png"
	"io"
	"net/http"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // for Decode

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
)

const (
	// An image that a provider refuses would spoil every later request, so these are the strictest
	// of their usual limits: 5 MB once in base64, and 8,000 pixels a side.
	maxBytes, maxSide = 3_750_000, 8000
	// An image past those is scaled to this many pixels, which is more than models look at.
	scaledPixels = 2000 * 2000
	// Past these it would take too much memory to scale.
	maxFileBytes, maxPixels, maxFileSide = 64 << 20, 100_000_000, 100_000
	// The scaler holds 32 bytes for each pixel of a row that it reads, so it gets this many rows of its result at a time.
	bandRows = 200
)

// Type returns the type of a file that starts as an image which models take, or "".
func Type(start []byte) string {
	if !files.IsBinary(start) {
		return ""
	}
	switch mime := http.DetectContentType(start); mime {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return mime
	}
	return ""
}

// Read returns the image in source, scaled down if it is over the providers' limits.
func Read(ctx context.Context, source io.Reader) (agent.Image, error) {
	data, err := io.ReadAll(io.LimitReader(source, maxFileBytes+1))
	if err != nil {
		return agent.Image{}, err
	}
	mime := Type(data)
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case mime == "":
		return agent.Image{}, errors.New("the image is not a PNG, JPEG, GIF or WebP")
	case err != nil && mime != "image/webp": // the decoder lacks some kinds of WebP that models take
		return agent.Image{}, fmt.Errorf("the image is damaged: %w", err)
	case len(data) > maxFileBytes || int64(size.Width)*int64(size.Height) > maxPixels || max(size.Width, size.Height) > maxFileSide:
		return agent.Image{}, fmt.Errorf("the image is over the limit of %d MB, %d million pixels or %d a side. Use a smaller copy", maxFileBytes>>20, maxPixels/1_000_000, maxFileSide)
	case len(data) > maxBytes || max(size.Width, size.Height) > maxSide:
		return scaleDown(ctx, data, mime)
	}
	return agent.Image{MIME: mime, Data: data}, nil
}

// stoppable is a reader that fails once its context has ended, and so stops a decoder.
type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}

func scaleDown(ctx context.Context, data []byte, mime string) (agent.Image, error) {
	whole, _, err := image.Decode(stoppable{ctx, bytes.NewReader(data)})
	if err != nil {
		return agent.Image{}, fmt.Errorf("the image is too large, and cannot be scaled down: %w", cmp.Or(ctx.Err(), err))
	}
	small := image.NewRGBA(image.Rectangle{Max: scaledSize(whole.Bounds().Size())})
	draw.Draw(small, small.Bounds(), image.White, image.Point{}, draw.Src) // JPEG has no transparency
	from, to := whole.Bounds(), small.Bounds()
	for top := 0; top < to.Dy(); top += bandRows {
		if err := ctx.Err(); err != nil {
			return agent.Image{}, err
		}
		bottom := min(top+bandRows, to.Dy())
		band := image.Rect(0, top*from.Dy()/to.Dy(), from.Dx(), bottom*from.Dy()/to.Dy()).Add(from.Min)
		draw.BiLinear.Scale(small, image.Rect(0, top, to.Dx(), bottom), whole, band, draw.Over, nil)
	}

	// PNG keeps the text of a screenshot sharp. What does not fit as that is more like a photo.
	var encoded bytes.Buffer
	if mime != "image/jpeg" && png.Encode(&encoded, small) == nil && encoded.Len() <= maxBytes {
		return agent.Image{MIME: "image/png", Data: encoded.Bytes()}, nil
	}
	encoded.Reset()
	err = jpeg.Encode(&encoded, small, &jpeg.Options{Quality: 80})
	return agent.Image{MIME: "image/jpeg", Data: encoded.Bytes()}, err
}

func scaledSize(size image.Point) image.Point {
	for size.X*size.Y > scaledPixels || max(size.X, size.Y) > maxSide {
		size = size.Mul(9).Div(10)
	}
	return image.Pt(max(size.X, 1), max(size.Y, 1))
}
