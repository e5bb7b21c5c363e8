package markup

// quotes follows Markdown far enough to know whether the next byte is quoted:
// in a code fence, in inline code, in an indented block or in a block quote.
type quotes struct {
	// fence and inline are the lengths of the marks that opened them, or zero.
	fence, inline int
	fenceMark     byte
	// run counts the backticks or tildes that were just read, and runOpensLine says that nothing came before them.
	run          int
	runOpensLine bool

	last                byte
	indent              int
	midLine, blockQuote bool
	// fenceOnLine is set while the fence that opened on this line may yet prove to be inline code.
	fenceOnLine bool
	afterProse  bool
}

func (q *quotes) inside() bool {
	q.endRun()
	return q.fence > 0 || q.inline > 0 || q.blockQuote || q.afterProse && q.indent >= 4
}

func (q *quotes) advance(b byte) {
	if b != q.last {
		q.endRun()
	}
	switch {
	case b == '\n':
		q.afterProse = q.afterProse || q.midLine
		q.inline, q.indent = 0, 0
		q.midLine, q.blockQuote, q.fenceOnLine = false, false, false
	case b == ' ' && !q.midLine:
		q.indent++
	case b == '\t' && !q.midLine:
		q.indent += 4
	case b == '`' || b == '~':
		if q.run == 0 {
			q.runOpensLine = !q.midLine
		}
		q.run++
		q.midLine = true
	default:
		q.blockQuote = q.blockQuote || b == '>' && !q.midLine
		q.midLine = true
	}
	q.last = b
}

func (q *quotes) endRun() {
	run := q.run
	q.run = 0
	switch {
	case run == 0:
	case q.fence > 0:
		if q.last == q.fenceMark && run >= q.fence && (q.runOpensLine || q.fenceOnLine) {
			q.fence = 0
		}
	case run >= 3 && q.inline == 0 && (q.runOpensLine || q.last == '`'):
		q.fence, q.fenceMark, q.fenceOnLine = run, q.last, true
	case q.last != '`':
	case q.inline == 0:
		q.inline = run
	case q.inline == run:
		q.inline = 0
	}
}
