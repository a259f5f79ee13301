package selectors_test

import (
	"fmt"
	"log"

	"github.com/instrument/instrument/selectors"
)

func Example() {
	selector, err := selectors.Parse(selectors.Source{Name: "chart.sel", Text: `
[chart @ui]
chart.(*Axis).*
!*.String
chart.render
`})
	if err != nil {
		log.Fatal(err)
	}
	chart := selectors.Package{Path: "example.com/app/chart", Name: "chart", Yours: true}
	matcher := selector.Bind([]selectors.Package{chart})
	for _, f := range []selectors.Function{
		{Receiver: "Axis", Pointer: true, Name: "Scale"},
		{Receiver: "Axis", Pointer: true, Name: "String"},
		{Name: "Render"},
	} {
		if decision := matcher.Decide(chart, f); decision.Selected {
			fmt.Println(f.FullName(chart), "belongs to", decision.Author)
		} else if decision.Rule != nil {
			fmt.Println(f.FullName(chart), "is", decision.Reason, "at", decision.Rule.Pos)
		}
	}
	fmt.Println(matcher.Warnings())
	// Output:
	// example.com/app/chart.(*Axis).Scale belongs to @ui
	// example.com/app/chart.(*Axis).String is excluded at chart.sel:4:1
	// chart.sel:5:1: chart.render matches nothing; the letter case differs: did you mean chart.Render?
}
