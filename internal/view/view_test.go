package view

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestText(t *testing.T) {
	step := Step{Title: "step 1", Moves: []Move{{"hoist", "  %m = mul i32 %a, %b", "body", "entry", "its operands are invariant"}}, Before: Code("unseen")}
	stepText := "step 1\n  hoist %m = mul i32 %a, %b  (body -> entry)\n    its operands are invariant\n"
	for name, c := range map[string]struct {
		view View
		want string
	}{
		"nil":     {Group{nil, Text{}}, ""},
		"raw":     {Raw{"a\x1b\r\nb"}, "a\x1b\r\nb"},
		"listing": {Code("entry:\n\n  ret void\n"), "entry:\n\n  ret void\n"},
		"marks": {Listing{Lines: []Line{{Text: "a", Mark: Current, Note: "here"}, {Text: "bcd", Note: "there"}}},
			"> a    ; here\n  bcd  ; there\n"},
		"no diff": {Diff{"title", "a\n", "a"}, ""},
		"diff": {Diff{"", "define void @f() {\n1\n2\n3\n4\n5\n}\n", "define void @f() {\n1\n2\n3\n4\nfive\n}\n"},
			"  ; line 3, in @f\n  2\n  3\n  4\n- 5\n+ five\n  }\n"},
		"table": {Table{Header: []string{"name", "n", "note"}, Rows: [][]string{{"名前", "1200", "x"}, {"b", "-"}, {"c", "3", ""}}},
			"name     n  note\n名前  1200  x\nb        -\nc        3\n"},
		"tree": {Tree{Roots: []TreeNode{{Label: "a", Details: []string{"d"}, Children: []TreeNode{
			{Label: "b", Children: []TreeNode{{Label: "c", Note: "leaf"}}}, {Label: "e"}}}}},
			"a\n│ d\n├─ b\n│  └─ c  leaf\n└─ e\n"},
		"graph": {Graph{Nodes: []Node{{Title: "entry"}, {Title: "l", Role: "header", Heat: 3}}, Edges: []Edge{{0, 1, "", false}, {1, 1, "true", true}}, Hottest: 3},
			"  entry -> l  ; 0×\n  l     -> l (true, back edge)  ; header, 3×\n"},
		"chart": {Chart{Categories: []string{"a", "b", "c"}, Series: []Series{{"s", []float64{30, 1.5, math.NaN()}}}},
			"a   30  " + strings.Repeat("█", 30) + "\nb  1.5  ██\nc    -\n"},
		"step":    {step, stepText},
		"pages":   {Pages{Pages: []Page{{View: step}}}, stepText},
		"folded":  {Pages{"title", []Page{{View: step}}, true}, "title\n"},
		"picture": {Picture{Graph{}, Text{Text: "twin"}}, "twin\n"},
	} {
		if got := String(c.view); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

// everyView returns each kind of view, with s in each of its strings.
func everyView(s string) []View {
	lines := []Line{{Text: s, Note: s, Mark: Added}, {Text: s, Source: true}, {Text: s}}
	listing := Listing{s, lines}
	graph := Graph{s, []Node{{s, s, lines, 1}, {Title: s}}, []Edge{{0, 1, s, false}}, []Region{{Label: s, Nodes: []int{1}}}, 1}
	step := Step{s, []Move{{s, s, s, s + "2", s}}, listing, listing}
	return []View{
		Text{Error, s}, listing, Diff{s, s, s + "2"}, Table{s, []string{s}, [][]string{{s}}}, graph, step,
		Tree{s, []TreeNode{{Label: s, Note: s, Details: []string{s}, Children: []TreeNode{{Label: s, Code: true}}}}},
		Chart{s, s, []string{s}, []Series{{s, []float64{1}}, {s, nil}}},
		Pages{s, []Page{{s, step}}, false}, Picture{graph, listing}, Group{graph, step}, Rich{graph, listing},
	}
}

const awkward = "<q q=\"1\">'&amp;\x1b]0;\a\r\u009b\u202e\xff\x00\ufffe"

func TestControlCharactersStayOffTheTerminal(t *testing.T) {
	colors := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for _, v := range append(everyView(awkward), Raw{awkward}) {
		var b strings.Builder
		if err := WriteText(&b, v, true); err != nil {
			t.Fatal(err)
		}
		text := colors.ReplaceAllString(b.String(), "")
		if strings.ContainsAny(text, "\x1b\a\r\u009b\u202e\x00\ufffd") || !strings.Contains(text, `\1B`) {
			t.Errorf("%T: %q", v, text)
		}
		if _, raw := v.(Raw); !raw && text != String(v) {
			t.Errorf("%T: colour changes the text:\n%s\n%s", v, text, String(v))
		}
	}
}

// svgText checks that an image is well formed and has only our elements, and returns its text.
func svgText(t *testing.T, svg string) string {
	t.Helper()
	var text strings.Builder
	for d := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return text.String()
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, svg)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if !strings.Contains(" svg g rect path text tspan ", " "+token.Name.Local+" ") {
				t.Fatalf("element %s in\n%s", token.Name.Local, svg)
			}
		case xml.CharData:
			text.Write(token)
		}
	}
}

func TestTextStaysTextInHTMLAndSVG(t *testing.T) {
	for _, v := range append(everyView(awkward), Raw{awkward}) {
		svg, err := SVG(v)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(svgText(t, svg), `<q q="1">'&amp;\1B`) {
			t.Errorf("%T: the SVG lacks the text", v)
		}
		page := HTML(v)
		if strings.Contains(page, "<q") || strings.Contains(page, `q="1"`) || strings.ContainsAny(page, "\x1b\x00") || !strings.Contains(page, "&lt;") {
			t.Errorf("%T: %s", v, page)
		}
		for _, part := range Parts(v) {
			if part.Picture != nil {
				svgText(t, part.Picture.SVG())
			}
		}
	}
}

func TestEmptyViewsDraw(t *testing.T) {
	for _, v := range append(everyView(""), Graph{}, Graph{Regions: []Region{{}}}, Tree{}, Chart{}, Step{}, Table{}) {
		svg, err := SVG(v)
		if err != nil || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
			t.Errorf("%T: %v\n%s", v, err, svg)
		}
	}
}

func TestDOT(t *testing.T) {
	g := Graph{Nodes: []Node{{Title: `a"\`, Lines: []Line{{Text: "&lt;"}}}, {Title: "b"}}, Edges: []Edge{{1, 0, "x", true}},
		Regions: []Region{{Label: "outer", Nodes: []int{0, 1}, Regions: []Region{{Label: "inner", Nodes: []int{1}}}}}}
	got := g.DOT().Text
	for _, want := range []string{`n0 [label="a\"\\\l&amp;lt;\l"];`, "  n1;\n  }\n  n0;\n  }\n", `n1 -> n0 [label="x", style=dashed`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestCSVKeepsCellsAsText(t *testing.T) {
	table := Table{Header: []string{"a", "b", "c"}, Rows: [][]string{{"=1+1", "-2", "x,\"y\"\n"}, {"@f"}}}
	rows, err := csv.NewReader(strings.NewReader(table.CSV().Text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(append(rows[1], rows[2]...), "|"); got != "'=1+1|-2|x,\"y\"\n|'@f||" {
		t.Errorf("got %q", got)
	}
}

func TestReports(t *testing.T) {
	type report struct {
		Name string `json:"name"`
	}
	j, err := JSON(report{"<a>"})
	if err != nil || String(j) != "{\n  \"name\": \"<a>\"\n}\n" {
		t.Errorf("JSON: %q, %v", String(j), err)
	}
}

func TestHighlight(t *testing.T) {
	styleOf := map[string]Style{}
	for _, span := range Highlight(`  %"a;b" = call i32 @f(ptr null, i8 -1), !dbg !7 ; c"x`) {
		styleOf[span.Text] = span.Style
	}
	for text, want := range map[string]Style{`%"a;b"`: StyleLocal, "call": StyleKeyword, "i32": StyleType, "@f": StyleGlobal,
		"-1": StyleNumber, "!dbg": StyleFaint, `; c"x`: StyleFaint} {
		if styleOf[text] != want {
			t.Errorf("%s has style %d, want %d", text, styleOf[text], want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		line, joined := rapid.StringOf(rapid.RuneFrom([]rune(`%@!c"i1-: ;é`))).Draw(t, "line"), ""
		for _, span := range Highlight(line) {
			joined += span.Text
		}
		if joined != line {
			t.Fatalf("the spans make %q", joined)
		}
	})
}

func TestDeepTreeTakesLinearRoom(t *testing.T) {
	node := TreeNode{Label: "leaf"}
	for range 10_000 {
		node = TreeNode{Label: "n", Children: []TreeNode{node}}
	}
	if text := String(Tree{Roots: []TreeNode{node}}); len(text) > 150*10_000 || !strings.HasSuffix(text, "[depth 10000] leaf\n") {
		t.Errorf("%d bytes, ending in %q", len(text), text[len(text)-30:])
	}
}

func TestStepFoldsWhatIsFarFromTheMove(t *testing.T) {
	before := Code("define void @f() {\nbody:\n" + strings.Repeat("  fence\n", 100))
	before.Lines[60].Mark = Removed
	got := String(Step{Before: before}.sides()[0])
	if !strings.HasPrefix(got, "before\n  define void @f() {\n  body:\n    … 54 lines …\n") || strings.Count(got, "fence") != 9 {
		t.Error(got)
	}
}

func TestLongLinesWrapInBoxes(t *testing.T) {
	pair := "[ %a.long.name, %a.long.block ]"
	want := "%x = phi i32 " + pair + ",\n    " + pair + ", " + pair
	if got := strings.Join(wrap("%x = phi i32 "+pair+", "+pair+", "+pair), "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
	if rows := wrap(strings.Repeat("i8 0, ", 1000)); len(rows) != lineRows || !strings.HasSuffix(rows[lineRows-1], "…") {
		t.Errorf("got %q", rows)
	}
}
