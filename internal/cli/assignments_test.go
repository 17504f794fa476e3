package cli

import (
	"fmt"
	"path/filepath"
	"testing"
)

// Each answer to a sample assignment begins with a comment such as "# 8 points: why".
func TestAssignments(t *testing.T) {
	if testing.Short() {
		t.Skip("it proves every answer")
	}
	all, err := filepath.Glob("notebooks/assignments/*/tests.irl")
	if err != nil || len(all) == 0 {
		t.Fatal("no assignments: ", err)
	}
	for _, tests := range all {
		answers, err := filepath.Glob(filepath.Join(filepath.Dir(tests), "answers", "*"))
		if err != nil || len(answers) < 2 {
			t.Fatalf("%s needs a model answer and wrong ones: %v", tests, err)
		}
		for _, marks := range grade(t, ".", append([]string{tests}, answers...)...) {
			var sign string
			var want float64
			if _, err := fmt.Sscanf(contents(t, marks.File), "%s %g point", &sign, &want); err != nil {
				t.Fatalf("%s does not say what it earns: %v", marks.File, err)
			}
			isModel, _ := filepath.Match("model.*", filepath.Base(marks.File))
			if marks.Points != want || isModel != (marks.Points == marks.Max) {
				t.Errorf("want %v points, got\n%s", want, marks.Feedback())
			}
		}
	}
}
