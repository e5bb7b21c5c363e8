package slash

import (
	"github.com/cairn/cairn/ui/internal/screen/dialog"
	"github.com/cairn/cairn/ui/internal/screen/keys"
	"github.com/cairn/cairn/ui/internal/screen/widget"
	"github.com/cairn/cairn/ui/internal/view/text"
	"github.com/cairn/cairn/ui/internal/view/theme"
	"github.com/cairn/cairn/ui/internal/view/words"
)

// AskTrust shows a project's config that does not count yet. Unless the user trusts it, which
// restarts the screen, it goes on with then.
func AskTrust(s Screen, then func()) {
	cfg := s.Conversation().Config()
	if cfg.Untrusted == nil {
		then()
		return
	}
	intro := words.Say("%s can run commands, allow calls and send your key elsewhere. Until you trust it, only its deny rules count.", text.Line(cfg.Untrusted.Path))
	v := dialog.NewViewer(words.Say("Trust this project's config?"),
		widget.Join(widget.Text(theme.Warning, intro), widget.Blank(), widget.Text(text.Plain, text.Squeeze(text.Prose(cfg.Untrusted.Text)))))
	v.Dismissed = then
	v.DistrustTyping()
	v.Keys = []keys.Binding{
		keys.Yes.As(words.Say("trust it"), func() {
			if s.OK(cfg.Trust(*cfg.Untrusted)) {
				s.Leave(Restart)
			}
		}),
	}
	v.Decline = keys.No.As(words.Say("not now"), v.Dismiss)
	s.Open(v)
}
