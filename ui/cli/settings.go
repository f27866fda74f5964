package cli

import (
	"os"
	"path/filepath"

	"github.com/fanloft/fanloft/runner/settings"
	"github.com/fanloft/fanloft/ui"
)

// screenSettings reads the user's settings for a screen. A theme beats the one in the file.
func screenSettings(theme string) (ui.Settings, error) {
	loaded, err := ui.LoadSettings(configDir(), theme)
	if err != nil {
		return loaded, usageError{err}
	}
	return loaded, nil
}

// settingsOrDefaults is for work that bad settings must not stop, which whatGoes names in the warning.
func settingsOrDefaults(whatGoes string) settings.Settings {
	user, err := settings.Load(configDir())
	if err != nil {
		warn("%v\n%s ahead without your settings", err, whatGoes)
		return settings.Settings{}
	}
	return user
}

// configDir holds the user's settings and saved rules.
func configDir() string { return userDir("FANLOFT_CONFIG_DIR", os.UserConfigDir) }

// cacheDir holds what can be made again.
func cacheDir() string { return userDir("FANLOFT_CACHE_DIR", os.UserCacheDir) }

// userDir returns the folder that a variable names, or else ours in base. It is "" if the user has no home.
func userDir(variable string, base func() (string, error)) string {
	if given := os.Getenv(variable); given != "" {
		return given
	}
	dir, err := base()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "fanloft")
}
