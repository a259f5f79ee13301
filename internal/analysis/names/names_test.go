package names

import "testing"

func TestMatcher(t *testing.T) {
	matches := func(spelling string) bool { return Matcher(spelling)("example.com/app/chart.(*Axis).Scale") }
	for _, spelling := range []string{"Scale", "Axis.Scale", "chart.(*Axis).Scale", "app/chart.Axis[...].Scale", "example%2ecom/app/chart.*", "Sc*"} {
		if !matches(spelling) {
			t.Errorf("%s does not match", spelling)
		}
	}
	for _, spelling := range []string{"cale", "Axis", "chart.Scale", "art.Axis.Scale", "", "\xff"} {
		if matches(spelling) {
			t.Errorf("%s matches", spelling)
		}
	}
}

func TestShortenerKeepsNamesApart(t *testing.T) {
	short := NewShortener([]string{"a.io/x/log", "log", "a.io/y/util", "b.io/z/util", "a.io/redis/v9", "a.io/chart", "a.io/chart"})
	for path, want := range map[string]string{"a.io/x/log": "x/log", "log": "log", "a.io/y/util": "y/util", "a.io/redis/v9": "redis/v9", "a.io/chart": "chart"} {
		if got := short.Name(path, path+".F"); got != want+".F" {
			t.Errorf("%s: got %s", path, got)
		}
	}
}

func TestBrief(t *testing.T) {
	for name, want := range map[string]string{
		"main.run": "main.run", "a.io/db/v4.(*DB).Open": "db/v4.(*DB).Open", "a.io/yaml%2ev3.Load": "yaml.v3.Load", "a.io/yaml.v3.Load": "yaml.v3.Load", "": "",
	} {
		if got := Brief(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
