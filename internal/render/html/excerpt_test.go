package html

import (
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/model"
)

func TestExcerpt(t *testing.T) {
	const source = "\ufeffpackage p\r\n\r\n//line other.go:100\r\nfunc (t *T) Get() {\r\n\tgo func() {\r\n\t}()\r\n}\r\n\r\nvar x = f(\r\n)\r\n"
	for _, c := range []struct {
		site model.Site
		want string
	}{
		{model.Site{Name: "p.(*T).Get", Line: 4}, "func (t *T) Get() {|\tgo func() {|\t}()|}"},
		{model.Site{Name: "p.(*T).Get.func1", Line: 5}, "\tgo func() {|\t}()"},
		{model.Site{Name: "p.x", Line: 9, Variable: true}, "var x = f(|)"},
		{model.Site{Name: "p.Renamed", Line: 4}, ""},
		{model.Site{Name: "p.(*T).Get", Line: 99}, ""},
	} {
		got := excerptOf([]byte(source), &c.site)
		if strings.Join(got.Lines, "|") != c.want || (got.Missing != "") != (c.want == "") || c.want != "" && got.First != c.site.Line {
			t.Errorf("%s at line %d: %+v", c.site.Name, c.site.Line, got)
		}
	}
	if got := excerptOf([]byte("a secret"), &model.Site{Line: 1, Scope: true}); got.Lines != nil {
		t.Errorf("what is not Go gives %q", got.Lines)
	}
}
