package view

import "github.com/fatih/color"

// A Style is the look of a run of text, in every medium.
type Style int

// The styles. Those from StyleKeyword on are the highlighter's.
const (
	StylePlain Style = iota
	StyleTitle
	StyleFaint
	StyleGood
	StyleWarning
	StyleError
	StyleCurrent
	StyleKeyword
	StyleType
	StyleLocal
	StyleGlobal
	StyleNumber
	StyleString
	StyleLabel
	styleCount
)

// A Color is a CSS colour.
type Color string

// The colours of pictures, which bring their own light background: a page may have a dark one, and
// cannot tell them so. html.go has the colours that stand for these on a page.
const (
	Paper  Color = "#ffffff"
	Ink    Color = "#1f2328"
	Grey   Color = "#59636e" // secondary text and arrows
	Rule   Color = "#aab3bd" // borders
	Blue   Color = "#0550ae"
	Green  Color = "#116329"
	Amber  Color = "#8a5a00"
	Red    Color = "#c01c28"
	Purple Color = "#7236c9"
	Teal   Color = "#0b6b75"

	// Fills, on which all the colours above can be read.
	PaleGrey   Color = "#f1f3f5"
	PaleBlue   Color = "#dcebfd"
	PaleGreen  Color = "#d8f5df"
	PaleAmber  Color = "#fff1bd"
	PaleRed    Color = "#ffe2e0"
	PalePurple Color = "#eee3fd"
)

var styles = [styleCount]struct {
	terminal []color.Attribute
	ink      Color
	bold     bool
}{
	StylePlain:   {nil, Ink, false},
	StyleTitle:   {[]color.Attribute{color.Bold}, Ink, true},
	StyleFaint:   {[]color.Attribute{color.Faint}, Grey, false},
	StyleGood:    {[]color.Attribute{color.FgGreen}, Green, false},
	StyleWarning: {[]color.Attribute{color.FgYellow}, Amber, false},
	StyleError:   {[]color.Attribute{color.FgRed}, Red, false},
	StyleCurrent: {[]color.Attribute{color.FgYellow, color.Bold}, Amber, true},
	StyleKeyword: {[]color.Attribute{color.FgMagenta}, Purple, false},
	StyleType:    {[]color.Attribute{color.FgGreen}, Green, false},
	StyleLocal:   {[]color.Attribute{color.FgCyan}, Blue, false},
	StyleGlobal:  {[]color.Attribute{color.FgCyan, color.Bold}, Teal, true},
	StyleNumber:  {[]color.Attribute{color.FgYellow}, Amber, false},
	StyleString:  {[]color.Attribute{color.FgYellow}, Amber, false},
	StyleLabel:   {[]color.Attribute{color.Bold}, Ink, true},
}

// Style returns the look of text in this tone.
func (t Tone) Style() Style {
	switch t {
	case Note:
		return StyleFaint
	case Good:
		return StyleGood
	case Warning:
		return StyleWarning
	case Error:
		return StyleError
	}
	return StylePlain
}
