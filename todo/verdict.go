package todo

// Proof says how much a passing check shows.
type Proof string

// The first that applies is a verified step's proof.
const (
	// Doubtful means that the check passes only because tests were changed.
	Doubtful Proof = "doubtful"
	// Proved means that the check holds the step's work: it passes with that, and fails without it.
	Proved Proof = "proved"
	// Passed means that neither could be shown.
	Passed Proof = "passed"
)

// Reason says why a check has only [Passed].
type Reason string

// The reasons.
const (
	// NotNeeded means that the check also passes without the work, as after a refactoring.
	NotNeeded Reason = "not_needed"
	// NoCode means that it rests only on comments or tests, or that nothing changed.
	NoCode Reason = "no_code"
	// Shallow means that it also passes with the new functions hollow.
	Shallow Reason = "shallow"
	// SpecialCase means that it passes by a condition that was made for the test.
	SpecialCase Reason = "special_case"
	// Untried means that it could not be tried.
	Untried Reason = "untried"
)

// Verdict is what a passing check shows. Package proof decides it.
type Verdict struct {
	Proof  Proof  `json:"proof"`
	Reason Reason `json:"reason,omitempty"`
	// Why says so in words that name the files.
	Why string `json:"why"`
}
