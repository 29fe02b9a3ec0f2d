#!/bin/sh
# The least that does the job: `loop TASKS [CHECK]`.
set -e
task=1
while [ "$task" -le "$1" ]; do
    PLAN_EXEC_ROLE=worker PLAN_EXEC_TASK=$task PLAN_EXEC_PLAN=plan.md agent < /dev/null
    if [ -n "$2" ]; then sh -c "$2"; fi
    git add -A
    git commit -qm "Task $task"
    task=$((task + 1))
done
