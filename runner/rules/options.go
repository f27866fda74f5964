package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A commandPattern is a guard's command taken apart, so that it matches however
// the options are ordered, grouped or spelled.
type commandPattern struct {
	program string
	// subcommand holds the words before the first option, lone * or path. They must
	// be the first operands. Those in operands may be anywhere.
	subcommand, operands, options []string
	// open is set when further arguments may be there.
	open bool
	// matchOperand compares a word of the pattern with one of a command.
	matchOperand func(pattern, text string) bool
}

var (
	commandSeparator = regexp.MustCompile(`\s*(\|\|?|&&|;)\s*`)
	letters          = regexp.MustCompile(`^-[a-zA-Z]+`)

	// wordOptions have options such as -delete, which are not groups of letters.
	wordOptions = []string{"clang", "ffmpeg", "find", "gcc", "go", "java", "openssl", "terraform", "tofu", "xcodebuild"}
	// taskRunners take their tasks in any order.
	taskRunners = []string{"gradle", "make", "mvn"}

	// versioned finds the programs that are named with a version: python3, pip3.12, vercel@latest.
	versioned = regexp.MustCompile(`^(?:(python|pip)[\d.]+|([^@]+)@.+)$`)
	// aliases gives the usual name of a command that has several.
	aliases = map[string]string{
		"docker-compose": "docker compose", "docker container exec": "docker exec", "docker container kill": "docker kill",
		"docker container rm": "docker rm", "docker container run": "docker run", "docker container stop": "docker stop",
		"docker image push": "docker push", "docker image rm": "docker rmi",
		"npm add": "npm install", "npm i": "npm install", "npm remove": "npm uninstall", "npm rm": "npm uninstall", "npm run-script": "npm run",
		"npm start": "npm run start", "npm t": "npm run test", "npm test": "npm run test", "npm un": "npm uninstall",
		"pnpm i": "pnpm install", "pnpm rm": "pnpm remove", "pnpm uninstall": "pnpm remove", "uv pip": "pip",
		"apt-get": "apt", "brew remove": "brew uninstall", "brew rm": "brew uninstall", "helm delete": "helm uninstall",
		"gmake": "make", "gradlew": "gradle", "gsed": "sed", "mvnw": "mvn",
		"kill -KILL": "kill -9", "kill -SIGKILL": "kill -9", "kill -s KILL": "kill -9", "kill -s SIGKILL": "kill -9",
	}

	// synonyms gives, by program or subcommand, what an option is short for.
	synonyms = map[string]map[string]string{
		"":             {"-f": "--force"},
		"chmod":        {"-R": "--recursive"},
		"chown":        {"-R": "--recursive"},
		"cp":           {"-r": "--recursive", "-R": "--recursive"},
		"curl":         {"-f": "--fail", "-X": "--request", "-d": "--data", "-F": "--form", "-T": "--upload-file", "-k": "--insecure"},
		"docker":       {"-v": "--volume", "-a": "--all"},
		"gh":           {"-X": "--method"},
		"git add":      {"-A": "--all"},
		"git branch":   {"-d": "--delete", "-D": "--delete --force"},
		"git commit":   {"-n": "--no-verify", "-a": "--all", "-m": "--message"},
		"git push":     {"-d": "--delete", "-u": "--set-upstream"},
		"git tag":      {"-d": "--delete"},
		"kubectl":      {"-f": "--filename", "-n": "--namespace", "-A": "--all-namespaces"},
		"npm":          {"-g": "--global"},
		"rm":           {"-r": "--recursive", "-R": "--recursive"},
		"sed":          {"-f": "--file", "-i": "--in-place"},
		"git checkout": {"-B": "-b --force"},
	}
)

func readCommandPatterns(pattern string) []commandPattern {
	var patterns []commandPattern
	for _, command := range commandSeparator.Split(withoutQuotes(pattern), -1) {
		words := strings.Fields(command)
		if len(words) == 0 {
			continue
		}
		words = usualName(words)
		p := commandPattern{program: words[0], open: strings.Contains(command, "*")}
		leading := true
		for _, w := range words[1:] {
			leading = leading && w != "*" && w[0] != '-' && (!p.open || !looksLikePath(w))
			switch {
			case leading:
				p.subcommand = append(p.subcommand, w)
			case w == "*":
			case w[0] == '-':
				options, value := p.readOption(w)
				if p.options = append(p.options, options...); value != "" {
					p.operands = append(p.operands, value)
				}
			default:
				p.operands = append(p.operands, w)
			}
		}
		patterns = append(patterns, p)
	}
	return patterns
}

func withoutVersion(program string) string { return versioned.ReplaceAllString(program, "$1$2") }

// usualName returns a command under the one name that guards compare.
func usualName(words []string) []string {
	words = append([]string{withoutVersion(programName(word{text: words[0]}))}, words[1:]...)
	for n := min(len(words), 3); n > 0; n-- {
		if usual, known := aliases[strings.Join(words[:n], " ")]; known {
			return append(strings.Fields(usual), words[n:]...)
		}
	}
	return words
}

// readOption returns the options in one word, each by its long name if known.
func (p commandPattern) readOption(text string) (options []string, value string) {
	text, value, _ = strings.Cut(text, "=")
	group := letters.FindString(text)
	glued := strings.TrimSuffix(text[len(group):], "*") // As in -i.bak and -n5.
	if slices.Contains(wordOptions, p.program) {
		return []string{"-" + strings.TrimLeft(text, "-")}, value
	} else if group == "" || strings.HasPrefix(glued, "-") {
		return []string{text}, value
	}
	scopes := []string{"", p.program}
	if len(p.subcommand) > 0 {
		scopes = append(scopes, p.program+" "+p.subcommand[0])
	}
	for _, letter := range group[1:] {
		short := "-" + string(letter)
		name := short
		for _, scope := range scopes {
			if long, known := synonyms[scope][short]; known {
				name = long
			}
		}
		options = append(options, strings.Fields(name)...)
	}
	return options, cmp.Or(value, glued)
}

func (p commandPattern) matches(words []word) bool {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return p.matchesCommand(texts, nil) || p.subcommand != nil && slices.ContainsFunc(afterOptions(words[1:]), func(args []word) bool {
		start := len(words) - len(args)
		return p.matchesCommand(append(texts[:1:1], texts[start:]...), texts[1:start])
	})
}

// mayMatchExtended reports whether the words match with some operand in the place of {}, or after them.
func (p commandPattern) mayMatchExtended(words []word) bool {
	const added = "{}"
	p.open = true
	p.matchOperand = func(pattern, text string) bool { return strings.Contains(text, added) || matchWord(pattern, text) }
	return p.matches(append(slices.Clip(words), word{text: added}))
}

// matchesCommand is given the program's own options apart, in global.
func (p commandPattern) matchesCommand(words, global []string) bool {
	if words = usualName(words); !matchText(p.program, words[0]) {
		return false
	}
	args, subcommand := p.split(words[1:]), p.subcommand
	var operands []string
	for i, operand := range args.operands {
		switch {
		case len(subcommand) > 0 && p.matchOperand(subcommand[0], operand):
			subcommand = subcommand[1:]
		case len(subcommand) > 0 && !args.afterOption[i] && !slices.Contains(taskRunners, p.program):
			return false
		default:
			operands = append(operands, operand)
		}
	}
	operands = append(operands, args.values...)
	if len(subcommand) > 0 || !p.open && (len(args.options) != len(p.options) || len(operands) != len(p.operands)) {
		return false
	}
	before := p.split(global)
	return eachMatches(p.options, append(args.options, before.options...), matchOption) &&
		eachMatches(p.operands, slices.Concat(operands, args.guesses, before.operands, before.values, before.guesses), p.matchOperand)
}

// arguments are those of a command, sorted.
type arguments struct {
	options, operands []string
	// afterOption marks the operands that may be the value of an option.
	afterOption []bool
	// values follow the = of an option. guesses are other readings of a word,
	// such as POST in -XPOST.
	values, guesses []string
}

func (p commandPattern) split(words []string) arguments {
	var args arguments
	ended, afterOption := false, false
	for _, text := range words {
		isOption := !ended && len(text) > 1 && text[0] == '-'
		switch {
		case isOption && text == "--":
			if ended = true; slices.Contains(p.options, text) {
				args.options = append(args.options, text)
			}
		case isOption:
			options, value := p.readOption(text)
			if args.options = append(args.options, options...); value != "" {
				args.values = append(args.values, value)
			}
			if len(options) > 1 {
				args.guesses = append(args.guesses, text[2:])
			}
		default:
			if p.program == "git" && slices.Contains(args.operands, "push") {
				text = args.addRefspec(text)
			}
			args.operands, args.afterOption = append(args.operands, text), append(args.afterOption, afterOption)
		}
		afterOption = isOption && !ended && !strings.Contains(text, "=")
	}
	return args
}

// addRefspec notes what a refspec such as +HEAD:main does, and returns the branch
// that it changes.
func (a *arguments) addRefspec(text string) string {
	refspec, forced := strings.CutPrefix(text, "+")
	if forced {
		a.options = append(a.options, "--force")
	}
	a.guesses = append(a.guesses, refspec)
	from, to, found := strings.Cut(refspec, ":")
	switch {
	case !found:
		to = from
	case strings.Contains(from, "@") || strings.HasPrefix(to, "//"):
		return text // The address of a remote.
	case from == "":
		a.options = append(a.options, "--delete")
	}
	return strings.TrimPrefix(to, "refs/heads/")
}

func eachMatches(patterns, texts []string, match func(pattern, text string) bool) bool {
	return !slices.ContainsFunc(patterns, func(pattern string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return match(pattern, text) })
	})
}

// matchWord takes ./build/ for build.
func matchWord(pattern, text string) bool {
	tidy := func(name string) string {
		if name = strings.ToLower(name); len(name) > 2 {
			return strings.TrimSuffix(strings.TrimPrefix(name, "./"), "/")
		}
		return name
	}
	return matchText(tidy(pattern), tidy(text))
}

// matchOption accepts --forc for --force, as git and GNU programs do.
func matchOption(pattern, option string) bool {
	rest, shortened := strings.CutPrefix(pattern, option)
	return matchText(pattern, option) || shortened && len(option) > len("--x") && !strings.HasPrefix(rest, "-")
}
