package theme

import (
	"image/color"

	"github.com/lucasb-eyer/go-colorful"
	"github.com/muesli/termenv"
)

// CanTint reports whether the terminal has enough colours for [SetBackground] to be of use.
func CanTint() bool { return Profile() <= termenv.ANSI256 }

// SetBackground adds the looks that depend on the terminal's background: the tints behind changed
// lines and words, and on a light one a yellow that can be read.
func SetBackground(background color.Color) {
	base, _ := colorful.MakeColor(background)
	lightness, _, _ := base.Lab()
	light := lightness > 0.5
	tints := map[string]string{"added_line": "on 22", "added_word": "on 28", "removed_line": "on 52", "removed_word": "on 88", "prompt": "on 236"}
	if light {
		tints = map[string]string{"added_line": "on 194", "added_word": "on 157", "removed_line": "on 224", "removed_word": "on 217", "prompt": "on 255",
			"warning": "130", "number": "130"}
	}
	if Profile() == termenv.TrueColor {
		green, red, grey := colorful.Color{R: 0.18, G: 0.75, B: 0.35}, colorful.Color{R: 0.97, G: 0.3, B: 0.3}, colorful.Color{R: 0.5, G: 0.5, B: 0.55}
		mix := func(tint colorful.Color, share float64) string { return "on " + base.BlendRgb(tint, share).Hex() }
		tints["added_line"], tints["added_word"] = mix(green, 0.14), mix(green, 0.36)
		tints["removed_line"], tints["removed_word"] = mix(red, 0.14), mix(red, 0.36)
		tints["prompt"] = mix(grey, 0.15)
	}
	apply(tints)
}
