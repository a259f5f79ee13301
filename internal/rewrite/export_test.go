package rewrite

import "context"

// TakenByRule returns what each rule takes by its meaning, whichever rule then decides.
func (p *Plan) TakenByRule(ctx context.Context) (map[string]map[string]bool, error) {
	functions, err := p.nameFunctions(ctx)
	taken := map[string]map[string]bool{}
	for _, a := range p.answers {
		taken[a.rule.Text] = map[string]bool{}
		for _, f := range functions {
			_, taken[a.rule.Text][f.FullName(f.pkg)] = a.functions[f.place]
		}
	}
	return taken, err
}
