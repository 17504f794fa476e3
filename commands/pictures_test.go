package commands

import (
	"regexp"
	"strings"
	"testing"

	"irlab/internal/base/diag"
	"irlab/internal/view"
)

// picturesOf plays some lines, and returns the SVG of each picture that a notebook would show.
func picturesOf(t *testing.T, text string) (pictures []string) {
	t.Helper()
	show := func(v view.View) {
		for _, part := range view.Parts(v) {
			if part.Picture != nil {
				pictures = append(pictures, part.Picture.SVG())
			}
		}
	}
	if err := New(Options{}).PlayAll(t.Context(), &diag.Source{Name: "test", Text: text}, Console{Show: show}); err != nil {
		t.Fatal(err)
	}
	return pictures
}

func wantInPicture(t *testing.T, svg string, parts ...string) {
	t.Helper()
	text := regexp.MustCompile(`<[^>]*>`).ReplaceAllString(svg, "")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in the picture:%s", part, text)
		}
	}
}

func TestHeatHasOneScaleAndALegend(t *testing.T) {
	pictures := picturesOf(t, `define void @cold() {
  ret void
}
define void @unused() {
  ret void
}
define void @hot() {
entry:
  call void @cold()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3600
  br i1 %more, label %loop, label %done
done:
  ret void
}
profile @hot()
cfg --heat @cold
cfg --heat @unused
cfg --heat @hot`)[1:]
	var entryFills []string
	for _, svg := range pictures {
		wantInPicture(t, svg, "never ran", "100×", "3600×, the most in the run")
		entryFills = append(entryFills, regexp.MustCompile(`height="20" rx="0" fill="([^"]*)"`).FindStringSubmatch(svg)[1])
	}
	if entryFills[0] != entryFills[2] || entryFills[0] == entryFills[1] {
		t.Errorf("blocks that ran once, never and once have the colours %v", entryFills)
	}
	wantInPicture(t, pictures[1], "@unused, which never ran")
}

func TestMemoryNeverCutsADanglingPointer(t *testing.T) {
	pictures := picturesOf(t, `declare ptr @calloc(i64, i64)
declare void @free(ptr)
%rec = type { [100000 x i32], ptr, [20 x i32] }
define void @f() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call ptr @calloc(i64 1, i64 4)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 40
  br i1 %more, label %loop, label %done
done:
  %holder = call ptr @calloc(i64 1, i64 400088)
  %victim = call ptr @calloc(i64 1, i64 4)
  %field = getelementptr %rec, ptr %holder, i64 0, i32 1
  store ptr %victim, ptr %field
  call void @free(ptr %victim)
  store i32 1, ptr %victim
  ret void
}
run @f()
;! use after free
memory
;= and 10 more; --all shows them
print heap#41.1
;= heap#41.1 = heap#42 (dangling)
memory heap#41
print heap#43
;! there is no heap#43`)
	for _, svg := range pictures {
		wantInPicture(t, svg, "heap#41", "… 99988 more", "heap#42 (dangling)", "freed, or out of scope")
	}
	if len(pictures) != 2 {
		t.Errorf("%d pictures", len(pictures))
	}
}

func TestLayoutCountsPaddingInArraysAndCutsNoLabel(t *testing.T) {
	svg := picturesOf(t, `%t = type { i8, [2 x [3 x { i8, i32 }]], { i8, { i8, { i8, { i8, i8 } } } } }
layout %t
;= %t: 60 bytes, aligned to 4, with 24 bytes of padding`)[0]
	wantInPicture(t, svg, "with 24 bytes of padding", "1[2].0", "3 more like these", "2.1.1.1.1, at 56:0")
	if strings.Contains(regexp.MustCompile(`\d…\d`).ReplaceAllString(svg, ""), "…") {
		t.Errorf("a label is cut in\n%s", svg)
	}
}
