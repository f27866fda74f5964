package translate

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// todoTools are those whose effect a plan shows.
var todoTools = []string{"TodoWrite", "TaskCreate", "TaskList", "TaskUpdate"}

// todos is the list that the Task tools edit, which all agents share.
type todos []todo

type todo struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	Content string `json:"content"` // TodoWrite's name for the subject
	Status  string `json:"status"`
}

// apply returns the plan after a successful call, or nil if it has no bearing.
func (list *todos) apply(call Block, detail drivers.JSON) *drivers.Plan {
	var input struct {
		todo
		TaskID string `json:"taskId"`
		Todos  todos  `json:"todos"`
	}
	var output struct {
		Task  todo  `json:"task"`
		Tasks todos `json:"tasks"`
	}
	switch {
	case call.Name == "TodoWrite" && jsonx.Decode(call.Input, &input) == nil:
		return input.Todos.plan()
	case call.Name == "TaskCreate" && jsonx.Decode(detail, &output) == nil:
		*list = append(*list, output.Task)
	case call.Name == "TaskList" && jsonx.Decode(detail, &output) == nil:
		*list = output.Tasks
	case call.Name == "TaskUpdate" && jsonx.Decode(call.Input, &input) == nil:
		i := slices.IndexFunc(*list, func(t todo) bool { return t.ID == input.TaskID })
		if i < 0 {
			return nil
		}
		item := &(*list)[i]
		item.Subject, item.Status = cmp.Or(input.Subject, item.Subject), cmp.Or(input.Status, item.Status)
	default:
		return nil
	}
	return list.plan()
}

func (list *todos) plan() *drivers.Plan {
	plan := &drivers.Plan{}
	for _, item := range *list {
		if item.Status != "deleted" {
			plan.Steps = append(plan.Steps, drivers.Step{
				Text: cmp.Or(item.Subject, item.Content), Active: item.Status == "in_progress", Done: item.Status == "completed",
			})
		}
	}
	return plan
}
