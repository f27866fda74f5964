package demo

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

// speedVariable names the factor by which the stories are sped up.
const speedVariable = "FANLOFT_DEMO_SPEED"

// Agent plays a story as a lux-jsonl agent, on the project in the current
// folder. The story is the one that args names, or else that of its case. An
// error is the agent's dying word, for stderr.
func Agent(args []string, stdin io.Reader, stdout io.Writer) error {
	if len(args) > 1 {
		return errors.New("demo-agent takes at most the name of a story")
	}
	name, _, _ := strings.Cut(os.Getenv("LUX_CASE_ID"), "#") // a repeat is id#N
	if len(args) == 1 {
		name = args[0]
	}
	speed, err := strconv.ParseFloat(cmp.Or(os.Getenv(speedVariable), "1"), 64)
	if err != nil || speed <= 0 {
		return fmt.Errorf("%s must be a number above 0", speedVariable)
	}
	story, ok := stories[name]
	if !ok {
		story = offScript
	}

	w := connect(stdin, stdout)
	w.send(object{"type": "ready", "agentId": "scripted", "model": "scripted"})
	if err := story(&actor{wire: w, speed: speed, who: attribution{ID: "main", Role: "main"}}); err != nil {
		return err
	}
	w.send(object{"type": "done"})
	return nil
}
