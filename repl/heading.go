package repl

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"irlab/internal/base/diag"
)

// A heading is a comment that begins a test. Teachers write them in many ways, and one that was
// taken for a plain comment would silently merge two tests. So whatever looks like a heading is
// read as one, or refused.
type heading struct {
	name   string
	points float64
}

var patterns = sync.OnceValue(func() (p struct{ test, other, lastPoints, innerPoints, vaguePoints *regexp.Regexp }) {
	const amount = `(-?\d*[.,]?\d+)\s*(?:points?|pts?|marks?)`
	// "test", any number, and any mark that sets the name off.
	p.test = regexp.MustCompile(`(?i)^test(?:\s*case)?(\s*#?\d+(?:\.\d+)*[a-z]?\b)?(\s*[:.)]|\s*[-–—]+\s|\s*[–—]|\s*$)?`)
	p.other = regexp.MustCompile(`(?i)^(?:(?:tset|tets|tst|teest)\s*\d*\s*:|test\s+\w+\s*:)`)
	p.lastPoints = regexp.MustCompile(`(?i)(?:^|[\s,;:–—-]+|[\s,]*[(\[])` + amount + `[)\]]?\.?$`)
	p.innerPoints = regexp.MustCompile(`(?i)(?:^|\s*[,(\[]\s*)` + amount + `\s*(?:[)\]]\s*[,:–—-]?|[,:–—-])`)
	p.vaguePoints = regexp.MustCompile(`(?i)[,(\[]\s*(?:(?:\S+\s+)?(?:[\d/½]+|one|two|three|four|five|ten|half a)\s*(?:points?|pts?|marks?|p)\b|(?:points?|pts?|marks?)\s*[:=]?\s*\d)`)
	return p
})

// readHeading reads a comment, and gives nil if it is a plain one.
func readHeading(comment string, at diag.Pos) (*heading, error) {
	p := patterns()
	text := strings.Trim(strings.Join(strings.Fields(comment), " "), ";/#*=-_ ")
	refuse := func(why string) (*heading, error) {
		err := diag.Errorf(at, "%s", why).WithHint("a test begins with a line such as `; test: doubles, 2.5 points`; reword any other comment")
		err.Length = len(comment)
		return nil, err
	}

	start := p.test.FindStringSubmatch(text)
	name := text
	if start != nil {
		name = strings.TrimSpace(text[len(start[0]):])
	}
	name, amount := cutPoints(name)
	isWord := start != nil && (len(text) == len(start[0]) || text[len(start[0])] == ' ')
	switch {
	case start != nil && (start[1] != "" || start[2] != ""), isWord && amount != "":
	case p.other.MatchString(text), amount != "" && p.vaguePoints.MatchString(text) && !strings.Contains(strings.ToLower(text), "total"):
		return refuse("this comment looks like the heading of a test, but is not written as one")
	default:
		return nil, nil
	}

	h := &heading{name: name, points: 1}
	switch {
	case strings.Contains(amount, ","):
		return refuse("these points can be read in two ways: write a fraction with a full stop, and a space after the comma that ends the name")
	case strings.HasPrefix(amount, "-"):
		return refuse("a test cannot be worth less than nothing")
	case amount != "":
		h.points, _ = strconv.ParseFloat(amount, 64) // the pattern lets only numbers through
	case p.vaguePoints.MatchString(name):
		return refuse("this heading speaks of points, but not as a number and the word `points`")
	}
	return h, nil
}

// cutPoints takes "3 points" from the end of a name, or from between brackets or commas in it.
func cutPoints(text string) (name, amount string) {
	at := patterns().lastPoints.FindStringSubmatchIndex(text)
	if at == nil {
		at = patterns().innerPoints.FindStringSubmatchIndex(text)
	}
	if at == nil {
		return text, ""
	}
	amount = text[at[2]:at[3]]
	if before := text[:at[2]]; strings.HasSuffix(before, " -") {
		amount = "-" + amount
	} else if n := len(before); n > 1 && before[n-1] == ',' && '0' <= before[n-2] && before[n-2] <= '9' {
		amount = "," + amount
	}
	return strings.Trim(text[:at[0]]+text[at[1]:], " ,:"), amount
}
