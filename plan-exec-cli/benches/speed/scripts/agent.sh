#!/bin/sh
# The agent of plan-exec and of the bare loop. `behaviour` is what the case has it do first.
set -e
while read -r _; do :; done
. "$SANDBOX/behaviour"
if [ "$PLAN_EXEC_ROLE" = worker ]; then
    task=$PLAN_EXEC_TASK plan=$PLAN_EXEC_PLAN
    . "$SANDBOX/bin/work"
else
    behave
    echo NO_FINDINGS
fi
