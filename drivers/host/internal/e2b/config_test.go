package e2b

import "testing"

func TestSettingsComeFromTheCaseAndThenTheEnvironment(t *testing.T) {
	variables := map[string]string{"API_KEY": "env-key\n", "DOMAIN": "env.invalid", "TEMPLATE": "env-template"}
	urls := map[string]string{"API_URL": "http://api.invalid", "SANDBOX_URL": "http://envd.invalid"}
	given := Config{APIKey: "key", Domain: "case.invalid", Template: "template"}
	for _, tc := range []struct {
		config Config
		env    map[string]string
		reply  string // the domain in it
		want   [4]string
	}{
		{Config{}, nil, "", [4]string{"", "base", "https://api.e2b.app", "https://49983-id.e2b.app"}},
		{Config{}, variables, "", [4]string{"env-key", "env-template", "https://api.env.invalid", "https://49983-id.env.invalid"}},
		{Config{}, urls, "", [4]string{"", "base", "http://api.invalid", "http://envd.invalid"}},
		{given, variables, "reply.invalid", [4]string{"key", "template", "https://api.case.invalid", "https://49983-id.reply.invalid"}},
		{given, urls, "", [4]string{"key", "template", "https://api.case.invalid", "https://49983-id.case.invalid"}},
	} {
		for _, name := range []string{"API_KEY", "DOMAIN", "TEMPLATE", "API_URL", "SANDBOX_URL"} {
			t.Setenv("E2B_"+name, tc.env[name])
		}
		c := tc.config.withDefaults()
		if got := [4]string{c.APIKey, c.Template, c.apiURL, c.envdOf(description{ID: "id", Domain: tc.reply})}; got != tc.want {
			t.Errorf("%+v with %v: got %q, want %q", tc.config, tc.env, got, tc.want)
		}
	}
}
