package logformat

// TagLevel says that the budget has lowered the site with its ID. It has the fields below.
const TagLevel Tag = 'l' | 'e'<<8 | 'v'<<16 | 'l'<<24

// The fields of a TagLevel record.
const (
	Level   = "level"   // Counted or Off
	Ticks   = "ticks"   // when
	Counter = "counter" // with Counted: the site number under which calls are counted from then on
)

// The levels below that of a site that is timed.
const (
	Counted = "counted"
	Off     = "off"
)

// Lowerable is the field of a descriptor that is 1 if only wildcards chose the function, so that a budget may lower it.
const Lowerable = "lowerable"

// Further fields of the TagBuild record. Budget is also one of TagProcess, where it is the one in force.
const (
	Budget  = "budget"  // in WholeBudget parts of the program's CPU time
	Inlined = "inlined" // how many functions wildcards passed over because the compiler inlines them
	// BudgetIsDefault is 1 if the user did not ask for the build's budget, so that count mode does without it.
	BudgetIsDefault = "budget_is_default"
)

// WholeBudget is 100%.
const WholeBudget = 1_000_000

// ParseBudget reads a share from "0.0001%" to "100%". "off" is 0, which is no budget.
func ParseBudget(text string) (budget int64, ok bool) {
	if text == "off" {
		return 0, true
	}
	const percent = WholeBudget / 100
	whole, rest := LeadingNumber(text)
	budget = int64(min(whole, 101)) * percent
	if rest != "" && rest[0] == '.' {
		rest = rest[1:]
		for place := int64(percent / 10); rest != "" && '0' <= rest[0] && rest[0] <= '9'; place, rest = place/10, rest[1:] {
			budget += place * int64(rest[0]-'0')
		}
	}
	if rest != "%" && rest != " %" || budget == 0 || budget > WholeBudget {
		return 0, false
	}
	return budget, true
}
