package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"irlab/internal/view"
)

// programs returns the rows of each program.
func (r *Result) programs() [][]Row { return slices.Collect(slices.Chunk(r.Rows, len(r.Pipelines))) }

func (row Row) isRight() bool { return row.Output == Matches || row.Output == Reference }

// Wrong returns how many runs failed or gave the wrong output.
func (r *Result) Wrong() int {
	return len(slices.DeleteFunc(slices.Clone(r.Rows), Row.isRight))
}

// ForgetTimes zeroes what differs from one measurement to the next.
func (r *Result) ForgetTimes() {
	for i := range r.Rows {
		r.Rows[i].PassTime, r.Rows[i].RunTime = 0, 0
	}
}

func (r *Result) hasTimes() bool {
	return slices.ContainsFunc(r.Rows, func(row Row) bool { return row.RunTime > 0 })
}

// relative returns a row's executed instructions over those of its program's first row, or NaN.
func relative(row, first Row) float64 {
	if row.Output == Failed || first.Output == Failed {
		return math.NaN()
	}
	return float64(row.Executed.Instructions) / float64(first.Executed.Instructions)
}

func ratio(x float64) string {
	if math.IsNaN(x) {
		return "-"
	}
	return fmt.Sprintf("%.3f", x)
}

func comma(n uint64) string { return humanize.Comma(int64(n)) }

// View returns the whole report. The chart is left out where only text can be shown.
func (r *Result) View() view.View {
	views := view.Group{r.measurements()}
	for _, t := range append(r.counterTables(), r.means()) {
		if len(t.Rows) > 0 {
			views = append(views, view.Text{Text: "\n"}, t)
		}
	}
	views = append(views, view.Picture{Figure: r.Chart(), Twin: view.Group{}})
	if len(r.optnone) > 0 {
		views = append(views, view.Textf(view.Warning, "every function of %s is marked optnone, which passes leave alone; compile with -Xclang -disable-O0-optnone",
			strings.Join(r.optnone, ", ")))
	}
	for _, rows := range r.programs() {
		told := map[string]bool{"": true}
		for _, row := range rows {
			if kind, _, _ := strings.Cut(row.Problem, ", in @"); !told[kind] { // the same fault has other line numbers after a pass
				told[kind] = true
				views = append(views, view.Textf(view.Error, "%s, %s: %s", row.Program, row.Pipeline, row.Problem))
			}
		}
	}
	return views
}

func (r *Result) measurements() view.Table {
	t := view.Table{Header: []string{"program", "pipeline", "static", "executed", "ratio", "loads", "stores", "output"}}
	timed := r.hasTimes()
	if timed {
		t.Header = slices.Insert(t.Header, len(t.Header)-1, "passes", "run")
	}
	for _, rows := range r.programs() {
		for _, row := range rows {
			cells := []string{comma(row.Static.Instructions), comma(row.Executed.Instructions), ratio(relative(row, rows[0])), comma(row.Executed.Loads), comma(row.Executed.Stores)}
			if timed {
				cells = append(cells, fmt.Sprintf("%.1f ms", row.PassTime*1e3), fmt.Sprintf("%.1f ms", row.RunTime*1e3))
			}
			for i := range cells {
				if row.Output == Failed && (i > 0 || row.Static.Instructions == 0) {
					cells[i] = "-"
				}
			}
			output := string(row.Output)
			if row.Warnings > 0 {
				output += ", with warnings"
			}
			t.Rows = append(t.Rows, slices.Concat([]string{row.Program, row.Pipeline}, cells, []string{output}))
		}
	}
	return t
}

// counterTables has LICM's counters for each row, and the totals of the others for each pipeline.
func (r *Result) counterTables() []view.Table {
	const prefix = "LICM_"
	licm := view.Table{Title: "LICM's counters", Header: []string{"program", "pipeline"}}
	for _, name := range r.counters {
		if short, ok := strings.CutPrefix(name, prefix); ok {
			licm.Header = append(licm.Header, short)
		}
	}
	totals := map[string]map[string]int{}
	for _, row := range r.Rows {
		if totals[row.Pipeline] == nil {
			totals[row.Pipeline] = map[string]int{}
		}
		cells := []string{row.Program, row.Pipeline}
		for _, name := range r.counters {
			if n, ok := row.Counters[name]; ok && strings.HasPrefix(name, prefix) {
				cells = append(cells, strconv.Itoa(n))
			} else {
				totals[row.Pipeline][name] += n
			}
		}
		if len(cells) > 2 {
			licm.Rows = append(licm.Rows, cells)
		}
	}
	others := view.Table{Title: "other counters, over all programs", Header: []string{"pipeline", "counter", "total"}}
	for _, pipeline := range r.Pipelines {
		for _, name := range r.counters {
			if n := totals[pipeline][name]; n > 0 {
				others.Rows = append(others.Rows, []string{pipeline, name, strconv.Itoa(n)})
			}
		}
	}
	return []view.Table{licm, others}
}

// means compares the pipelines over the programs whose output is right under all of them.
func (r *Result) means() view.Table {
	sound := slices.DeleteFunc(r.programs(), func(rows []Row) bool {
		return slices.ContainsFunc(rows, func(row Row) bool { return !row.isRight() })
	})
	if len(sound) == 0 {
		return view.Table{}
	}
	t := view.Table{
		Title:  fmt.Sprintf("geometric means relative to %s, over %d of %d programs", r.Pipelines[0], len(sound), len(r.programs())),
		Header: []string{"pipeline", "static", "executed", "without phis", "loads and stores"},
	}
	for i, pipeline := range r.Pipelines {
		cells := []string{pipeline}
		for _, count := range []func(Row) uint64{
			func(row Row) uint64 { return row.Static.Instructions },
			func(row Row) uint64 { return row.Executed.Instructions },
			func(row Row) uint64 { return row.Executed.Instructions - row.Executed.Phis },
			func(row Row) uint64 { return row.Executed.Loads + row.Executed.Stores },
		} {
			sum := 0.0
			for _, rows := range sound { // a count of 0 is taken for 1, or it would swamp the rest
				sum += math.Log(float64(max(count(rows[i]), 1)) / float64(max(count(rows[0]), 1)))
			}
			cells = append(cells, ratio(math.Exp(sum/float64(len(sound)))))
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// Chart shows executed instructions, as a percentage of those under the first pipeline.
func (r *Result) Chart() view.Chart {
	chart := view.Chart{Title: "Executed instructions, relative to " + r.Pipelines[0], Unit: "%"}
	for _, pipeline := range r.Pipelines {
		chart.Series = append(chart.Series, view.Series{Name: pipeline})
	}
	for _, rows := range r.programs() {
		chart.Categories = append(chart.Categories, rows[0].Program)
		for i, row := range rows {
			chart.Series[i].Values = append(chart.Series[i].Values, math.Round(1000*relative(row, rows[0]))/10)
		}
	}
	return chart
}

// CSV returns every figure, with a line for each row. A counter of a pass that did not run is empty.
func (r *Result) CSV() view.Raw {
	t := view.Table{Header: []string{"program", "pipeline", "output"}}
	for _, kind := range []string{"static_", "executed_"} {
		t.Header = append(t.Header, kind+"instructions", kind+"loads", kind+"stores", kind+"phis")
	}
	t.Header = slices.Concat(t.Header, []string{"pass_seconds", "run_seconds", "warnings", "problem"}, r.counters)
	for _, row := range r.Rows {
		cells := []string{row.Program, row.Pipeline, string(row.Output)}
		for _, c := range []Counts{row.Static, row.Executed} {
			cells = append(cells, fmt.Sprint(c.Instructions), fmt.Sprint(c.Loads), fmt.Sprint(c.Stores), fmt.Sprint(c.Phis))
		}
		cells = append(cells, fmt.Sprintf("%.6f", row.PassTime), fmt.Sprintf("%.6f", row.RunTime), strconv.Itoa(row.Warnings), row.Problem)
		for _, name := range r.counters {
			if n, ok := row.Counters[name]; ok {
				cells = append(cells, strconv.Itoa(n))
			} else {
				cells = append(cells, "")
			}
		}
		t.Rows = append(t.Rows, cells)
	}
	return t.CSV()
}
