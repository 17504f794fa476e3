package view

import (
	"bytes"
	"fmt"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestPartsSayWhatATerminalDoes(t *testing.T) {
	views := everyView("x")
	for _, v := range append(views, Group(views), Pages{Pages: []Page{{"a", Group(views)}}, Folded: true}) {
		var text strings.Builder
		for _, part := range Parts(v) {
			text.WriteString(part.Text)
		}
		if text.String() != String(v) {
			t.Errorf("%T: the parts say\n%s\nand a terminal\n%s", v, &text, String(v))
		}
	}
}

// nbconvert's sanitiser prints any other tag as text.
func TestHTMLHasOnlyTagsThatExportsKeep(t *testing.T) {
	for _, part := range Parts(Group(everyView("x"))) {
		for _, tag := range regexp.MustCompile(`</?(\w+)`).FindAllStringSubmatch(part.HTML, -1) {
			if !slices.Contains([]string{"div", "span", "pre", "code", "b", "i"}, tag[1]) {
				t.Errorf("<%s> in %s", tag[1], part.HTML)
			}
		}
		if part.Picture != nil && part.HTML != "" {
			t.Error("an export would show a picture's HTML, and not the picture")
		}
	}
}

func TestNothingIsAnEmptyCardOrHasALightBackground(t *testing.T) {
	blank := Group{Raw{"\n"}, Text{Error, " \n"}, Code("\n"), Table{}, Pages{}, Step{}, Picture{Figure: Tree{}}}
	if page := HTML(blank); page != "" {
		t.Errorf("got %s", page)
	}
	if page := HTML(Group(everyView("x"))); strings.Contains(page, "background-color:#") || strings.Contains(page, string(Ink)) {
		t.Errorf("this would glare, or be unreadable, on a dark page:\n%s", page)
	}
}

func TestTheStepsOfAPassCanBeFolded(t *testing.T) {
	step := Page{View: Step{Title: "a step", Moves: []Move{{Action: "delete", Code: "%x"}}}}
	parts := Parts(Pages{Title: "a pass", Pages: []Page{step, step}})
	if len(parts) != 1 || strings.Count(parts[0].HTML, "irlab-page-title") != 2 {
		t.Errorf("got %+v", parts)
	}
}

// fan returns a graph in which one node leads to n others, each with a line of code.
func fan(n int, code string) Graph {
	g := Graph{Nodes: []Node{{Title: "entry", Lines: []Line{{Text: "the marked line", Mark: Current}}}}}
	for i := 1; i <= n; i++ {
		g.Nodes = append(g.Nodes, Node{Title: fmt.Sprint("b", i), Lines: Lines(code)})
		g.Edges = append(g.Edges, Edge{From: 0, To: i})
	}
	return g
}

func TestAPictureFallsBackByItsSize(t *testing.T) {
	long := "%wide = " + strings.Repeat("x", 50)
	chain := Graph{Nodes: []Node{{Title: "entry"}}}
	for i := 1; i < 20; i++ {
		chain.Nodes = append(chain.Nodes, Node{Title: "b", Lines: Lines("%wide")})
		chain.Edges = append(chain.Edges, Edge{From: i - 1, To: i})
	}
	for name, c := range map[string]struct {
		graph         Graph
		drawn, absent string
		note          string
	}{
		"many small blocks": {chain, "%wide", "", ""},
		"a few wide blocks": {fan(5, long), "marked", "%wide", "5 lines in the boxes are left out"},
		"too wide to draw":  {fan(60, long), "", "", "Shown as text"},
	} {
		var svg, page string
		for _, part := range Parts(c.graph) {
			page += part.HTML
			if part.Picture != nil {
				svg += part.Picture.SVG()
			}
		}
		if !strings.Contains(svg, c.drawn) || c.drawn == "" && svg != "" || c.absent != "" && strings.Contains(svg, c.absent) ||
			!strings.Contains(page, c.note) || c.note == "" && page != "" {
			t.Errorf("%s: got %s\n%s", name, page, svg)
		}
	}
}

func TestAResultHasABoundedNumberOfPictures(t *testing.T) {
	parts := Parts(Group(slices.Repeat([]View{fan(1, "ret")}, 3*maxPictures)))
	if last := parts[len(parts)-1]; len(parts) != maxPictures+1 || strings.Count(last.HTML, "entry") != 2*maxPictures {
		t.Errorf("%d parts, and the last is %.300s", len(parts), last.HTML)
	}
}

func TestPNGHasWhatWasDrawn(t *testing.T) {
	inner := NewCanvas("")
	inner.Box(Rect{-90, -45, 90, 45}, PaleRed, Red)
	inner.Text(-90, 0, StyleLocal, "%größe")
	inner.Line(Pen{Color: Green, Arrow: true}, Point{0, 30}, Point{45, 30}, Point{45, 60})
	c := NewCanvas("title")
	c.place(inner, 90, 0)
	picture, err := png.Decode(bytes.NewReader(c.PNG()))
	if err != nil {
		t.Fatal(err)
	}
	pixels := map[Color]int{}
	bounds := picture.Bounds()
	for y := range bounds.Dy() {
		for x := range bounds.Dx() {
			r, g, b, _ := picture.At(x, y).RGBA()
			pixels[Color(fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8))]++
		}
	}
	if pixels[PaleRed] != 99*49 || pixels[Red] != 2*(100+50) || min(pixels[Blue], pixels[Green], pixels[Ink]) < 50 {
		t.Errorf("the colours cover %v", pixels)
	}
}
