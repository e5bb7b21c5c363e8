package copies

import "errors"

// ForbidNamespaces makes the lender work as on a system that has none.
func (c *Lender) ForbidNamespaces() { c.elsewhere = func() error { return errors.ErrUnsupported } }
