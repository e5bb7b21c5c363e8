package files

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// This file keeps a change from mixing encodings, and from cutting a character.

// Doubt returns why it is not known which characters the file's bytes stand for, or nil if it is.
func (c *Change) Doubt() error {
	switch {
	case c.Encoding.Doubted != "":
		return c.Encoding.Doubt()
	case c.Encoding.Name == "" && !utf8.ValidString(c.Old):
		return errors.New("the file is not UTF-8")
	}
	return nil
}

// Doubt words Doubted.
func (e Encoding) Doubt() error {
	if _, err := Named(e.Doubted); err != nil {
		return fmt.Errorf("the file declares the encoding %.40q, which cairn does not know", e.Doubted)
	}
	return fmt.Errorf("the file is said to be %s, but reads as UTF-8", e.Doubted)
}

// CheckAddition refuses text beyond ASCII while the file's encoding is in doubt.
func (c *Change) CheckAddition(text string) error {
	if IsASCII(text) {
		return nil
	}
	if doubt := c.Doubt(); doubt != nil {
		return fmt.Errorf("%w, and the text is not plain ASCII. Name the file's encoding, such as gbk or utf-8", doubt)
	}
	return nil
}

// MayCut reports whether the byte at offset may be the second half of a character. In GBK, Big5 and
// Shift JIS that can be any byte from @ on, and in GB18030 a digit too.
func MayCut(text string, offset int) bool {
	b := text[offset]
	return offset > 0 && text[offset-1] >= utf8.RuneSelf && (b >= '@' || '0' <= b && b <= '9')
}

// Redeclared returns the encoding that text declares, if the old text did not and no name or mark overrules it.
func (c *Change) Redeclared(text string) (declared Encoding, differs bool) {
	declaredIn := func(text string) string {
		return declaredEncoding(c.Path, []byte(text[:min(len(text), declarationRoom)]))
	}
	name := declaredIn(text)
	if c.Said.Now != "" || c.Encoding.Mark != "" || name == declaredIn(c.Old) {
		return declared, false
	}
	declared, err := Named(name)
	return declared, err == nil && !declared.isUTF16() && declared.Name != cmp.Or(c.Encoding.Name, "utf-8")
}

// Convert has a whole new text stored in the encoding that is named now or that it declares, whatever the old was in.
func (c *Change) Convert(text string) error {
	if declared, differs := c.Redeclared(text); differs {
		c.Encoding = declared
	}
	if c.Said.Now == "" {
		return nil
	}
	named, err := Named(c.Said.Now)
	if err != nil {
		return err
	}
	// Plain "utf-16" leaves the byte order to the mark that a file has.
	if named.Name != c.Encoding.Name && (!strings.EqualFold(c.Said.Now, "utf-16") || c.Encoding.Name != "utf-16be") {
		c.Encoding = named
	}
	if !c.Exists && named.isUTF16() {
		mark, err := named.Encode(utf8Mark)
		c.Encoding.Mark = string(mark)
		return err
	}
	return nil
}
