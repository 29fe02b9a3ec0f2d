# What the agents of these tests are made of.

# Runs a sed script on the plan.
edit() {
    edited=$(sed "$1" "$PLAN_EXEC_PLAN")
    printf '%s\n' "$edited" > "$PLAN_EXEC_PLAN"
}

# Does the current task, and ticks each of its boxes that is not left to a person.
work() {
    echo "$PLAN_EXEC_OPERATION" > "task-$PLAN_EXEC_TASK.txt"
    edit "/^### Task $PLAN_EXEC_TASK:/,/^##/{/MANUAL/!s/\[ \]/[x]/;}"
}

# Succeeds the first time that it is given this name.
once() {
    mkdir "$SANDBOX/once-$1" 2> /dev/null
}

# Ends as Claude Code does, at this price.
cost() {
    printf '{"type":"result","subtype":"success","is_error":false,"result":"Done.",'
    printf '"total_cost_usd":%s,"usage":{"input_tokens":300,"output_tokens":60}}\n' "$1"
}
