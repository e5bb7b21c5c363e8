package picture

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestALargeImageIsScaledToFit(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 2100, 2000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for name, whole := range map[string]image.Image{"many bytes": noise, "a long side": image.NewGray(image.Rect(0, 0, 100, 9000))} {
		var file bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, whole); err != nil {
			t.Fatal(err)
		}
		got, err := Read(t.Context(), &file)
		if err != nil {
			t.Fatal(err)
		}
		size, kind, err := image.DecodeConfig(bytes.NewReader(got.Data))
		if err != nil || got.MIME != "image/"+kind || len(got.Data) > maxBytes || size.Height > maxSide || size.Height < 1500 {
			t.Errorf("%s: got %s of %d bytes, %dx%d: %v", name, got.MIME, len(got.Data), size.Width, size.Height, err)
		}
	}
}

func TestAThinImageIsRefusedAndScalingCanBeStopped(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for width, want := range map[int]string{maxFileSide + 1: "over the limit", maxSide + 1: "canceled"} {
		var file bytes.Buffer
		if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(stopped, &file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d wide: %v", width, err)
		}
	}
}
