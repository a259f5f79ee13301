package calls

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

// AllRequests is the root that stands for every request.
const AllRequests = "(all requests)"

// HasRequests reports whether any log holds a request.
func (in *Input) HasRequests() bool {
	return slices.ContainsFunc(in.Sources, func(s *Source) bool { return len(s.Requests) > 0 })
}

// named returns the sites that a root stands for. Functions come first, so that no request changes
// what a root means. Then comes the request of just that name, since one route may be the end of another.
func (in *Input) named(root string) []*model.Site {
	matches := names.Matcher(root)
	for _, wanted := range []func(*model.Site) bool{
		func(s *model.Site) bool { return s.Request && root == AllRequests },
		func(s *model.Site) bool { return !s.Request && model.Matches(s, matches) },
		func(s *model.Site) bool { return s.Request && s.Name == root },
		func(s *model.Site) bool { return s.Request && model.Matches(s, matches) },
	} {
		if sites := lists.Where(in.Sites, wanted); len(sites) > 0 {
			return sites
		}
	}
	return nil
}

// OrRequests returns the selection if it has roots, and otherwise one like it whose roots are all requests.
func (sel *Selection) OrRequests() *Selection {
	if len(sel.Roots) > 0 {
		return sel
	}
	rooted := *sel
	rooted.Roots, rooted.Requests, rooted.Traits = []string{AllRequests}, true, slices.Clone(sel.Traits)
	for i, site := range sel.Sites {
		rooted.Traits[i].Root = site.Request
	}
	return &rooted
}

// withRequest returns a stack's frames, among them that of its request if that is a root.
func (sel *Selection) withRequest(s *Source, stack trace.Stack) []trace.Frame {
	request, ok := s.OpenRequests[stack.Goroutine.ID]
	if !ok || stack.Panicked || !sel.Traits[s.SiteIndex[request.Site]].Root {
		return stack.Frames
	}
	inside := slices.IndexFunc(stack.Frames, func(f trace.Frame) bool { return f.Start >= request.Start })
	if inside < 0 {
		inside = len(stack.Frames)
	}
	return slices.Insert(slices.Clone(stack.Frames), inside, request)
}
