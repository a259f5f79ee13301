package analyze_test

import (
	"context"
	"fmt"
	"log"

	"github.com/instrument/instrument/analyze"
)

// This example counts the calls that workers make, in a log that a program recorded.
func Example() {
	logs, err := analyze.Open("../testdata/logs/format1/trace.log")
	if err != nil {
		log.Fatal(err)
	}
	defer logs.Close()

	options := analyze.Options{Sort: "calls", Filter: analyze.Filter{Roots: []string{"worker"}}}
	analysis, err := analyze.New(logs, options)
	if err != nil {
		log.Fatal(err)
	}
	report, err := analysis.Report(context.Background(), 0)
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range report.Functions {
		fmt.Println(f.Calls.Value, f.Subject())
	}
	// Output:
	// 9000 core (ann) main.leaf
	// 4500 core (ann) main.branch
	// 3 core (ann) main.worker
}
