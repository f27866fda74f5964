package homedir

import "testing"

func TestExpand(t *testing.T) {
	for _, test := range []struct{ home, path, want string }{
		{"/home/me", "~", "/home/me"},
		{"/home/me", "~/a", "/home/me/a"},
		{"/home/me", "~you/a", "~you/a"},
		{"/home/me", "a/~/b", "a/~/b"},
		{"", "~/a", "~/a"},
	} {
		t.Setenv("HOME", test.home)
		if got := Expand(test.path); got != test.want {
			t.Errorf("with the home folder %q, %q is %q, want %q", test.home, test.path, got, test.want)
		}
	}
}
