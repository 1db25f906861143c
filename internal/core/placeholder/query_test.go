package placeholder

import "testing"

func TestAValueStaysTextInAQuery(t *testing.T) {
	for _, c := range []struct{ query, value, want string }{
		{`up{a="{{app}}"}`, `x"} or y{b="\`, `up{a="x\"} or y{b=\"\\"}`},
		{`up{a='{{app}}'}`, `'"\`, `up{a='\'"\\'}`},
		{`up{a=~"{{app}}-.*", b="{{app}}"}`, `a.b|`, `up{a=~"a\\.b\\|-.*", b="a.b|"}`},
		{"up{a !~ `x{{app}}`}", `a.b`, "up{a !~ `xa\\.b`}"},
		{`up{a="\"'", b="{{app}}"}`, `"`, `up{a="\"'", b="\""}`},
		{"# it's\nrate({{app}}_total[5m])", "api", "# it's\nrate(api_total[5m])"},
		{`{{app}}_total{a="b"}`, "my-api", ""},
		{`up{a="b"} > {{app}}`, "0 or x", ""},
		{"up{a=`{{app}}`}", "`", ""},
	} {
		got, unfit := FillQuery(c.query, func(string) string { return c.value })
		if c.want != "" && (got != c.want || unfit != "") || c.want == "" && unfit != c.value {
			t.Errorf("%s with %s gives %s, and %q as unfit", c.query, c.value, got, unfit)
		}
	}
}
