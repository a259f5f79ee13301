package diff

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// Gates are the bounds that no function may exceed. A nil bound is no gate.
type Gates struct {
	MaxCalls, MaxTime *Bound
	// These bound a function's own allocations and running time, and so need hooks in the Go runtime.
	MaxAllocs, MaxBytes, MaxCPU *Bound
	MaxP99                      *Bound // of a function's calls, with their callees
	// Negligible is the share of the old elapsed time that rises in time may add
	// up to without failing a gate. If it is nil, that is DefaultNegligible.
	Negligible *Bound
}

// DefaultNegligible is a thousandth of the run.
const DefaultNegligible Bound = 0.001

// A Bound is the greatest increase allowed, where 0.1 is +10%.
type Bound float64

// ParseBound reads a bound such as "+10%".
func ParseBound(text string) (Bound, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !isPercent && percent != 0 || !(percent >= 0) || math.IsInf(percent, 0) {
		return 0, errors.New("want the increase to allow as a percentage, such as +10% or +0%")
	}
	return Bound(percent / 100), nil
}

func (b Bound) String() string { return fmt.Sprintf("%+.6g%%", 100*float64(b)) }

// exceededBy allows for rounding, so that 110 calls for 100 are within +10%.
func (b Bound) exceededBy(c *Change) bool {
	return c.Significant && c.delta() > (float64(b)+1e-12)*c.Old.Median && c.proven > float64(b)
}

// A Failure is a function that exceeds a bound.
type Failure struct {
	Gate    string `json:"gate"` // its flag, such as "-max-calls"
	Name    string `json:"name"`
	Project string `json:"project"`
	Author  string `json:"author"`
	Reason  string `json:"reason"`

	Benchmark string `json:"benchmark,omitempty"` // as in Row
}

func (f Failure) verdict() table.Verdict {
	return table.Verdict{Outcome: table.Failed, Text: names.Subject(f.Project, f.Author, f.Name) + ": " + f.Reason}
}

// Outcome returns the worst outcome of the gates. With no gate it is Passed.
func (c *Comparison) Outcome() table.Outcome {
	switch {
	case len(c.Failures) > 0:
		return table.Failed
	case len(c.Undecided) > 0:
		return table.Undecided
	}
	return table.Passed
}

// Verdicts returns each failure and then each doubt, or one verdict that says that the gates passed.
func (c *Comparison) Verdicts() []table.Verdict {
	verdicts := lists.Map(c.Failures, Failure.verdict)
	for _, doubt := range c.Undecided {
		verdicts = append(verdicts, table.Verdict{Outcome: table.Undecided, Text: doubt})
	}
	if len(verdicts) == 0 && len(c.Gates) > 0 {
		verdicts = append(verdicts, table.Verdict{Outcome: table.Passed, Text: strings.Join(c.Gates, " ")})
	}
	return verdicts
}

// Verdict returns Verdicts as lines.
func (c *Comparison) Verdict() []string { return lists.Map(c.Verdicts(), table.Verdict.String) }
